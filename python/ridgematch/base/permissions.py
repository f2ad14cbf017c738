"""The permissions of outputs.

A new file that holds templates, pictures of them or named scores is private to its owner.
A replaced file keeps its owner, group, mode and access control list (ACL).
"""

import os
import stat
from contextlib import suppress
from pathlib import Path
from struct import Struct

PRIVATE_FILE_MODE = 0o600
# On Windows, a file would keep the directory's restriction after it is moved out.
PRIVATE_DIRECTORY_MODE = 0o700 if os.name == "posix" else 0o777

# Linux's encoding, from <linux/posix_acl_xattr.h>: a version, then (tag, permissions, ID) entries.
_ACL_ATTRIBUTE = "system.posix_acl_access"
_ACL_HEADER_BYTES = 4
_ACL_ENTRY = Struct("<HHI")
_ACL_OWNER, _ACL_USER, _ACL_OWNING_GROUP, _ACL_GROUP, _ACL_MASK = 1, 2, 4, 8, 16
_NO_ID = 2**32 - 1


def make_private_directory(path: Path) -> None:
    """Create a directory and its missing parents. One that exists is unchanged."""
    if not path.parent.exists():
        make_private_directory(path.parent)
    path.mkdir(PRIVATE_DIRECTORY_MODE, exist_ok=True)


def set_mode(path: Path, mode: int) -> None:
    """Change the mode of `path`, unless its file system has no modes, as FAT."""
    with suppress(PermissionError):
        path.chmod(mode)


def copy_permissions(source: Path, target: Path) -> None:
    """Give `target` the permissions of `source`, and no more where a part cannot be copied."""
    expected, actual = source.stat(), target.stat()
    mode = stat.S_IMODE(expected.st_mode)
    if (expected.st_uid, expected.st_gid) != (actual.st_uid, actual.st_gid):
        # Only root may change the owner, but anyone may choose among their own groups.
        for owner in (expected.st_uid, -1):
            with suppress(OSError):
                os.chown(target, owner, expected.st_gid)
    actual, acl = target.stat(), _read_acl(source)
    has_same_group = actual.st_gid == expected.st_gid
    if acl is not None and not (has_same_group and actual.st_uid == expected.st_uid):
        acl = _name_previous_owners(acl, expected, has_same_group)
    is_acl_written = _write_acl(target, acl)
    if acl is not None and is_acl_written:
        return  # An ACL sets the mode too.
    if not (has_same_group and is_acl_written):
        # With an inherited ACL these bits are its mask, so clearing them disables its entries.
        mode &= ~stat.S_IRWXG
    set_mode(target, mode)


def _name_previous_owners(acl: bytes, previous: os.stat_result, has_same_group: bool) -> bytes:
    """Return `acl` with entries that preserve the access of the `previous` owner and group."""
    entries = {}
    for tag, permissions, identifier in _ACL_ENTRY.iter_unpack(acl[_ACL_HEADER_BYTES:]):
        entries[tag, identifier] = permissions
    owner_permissions = entries[_ACL_OWNER, _NO_ID]
    mask = entries.get((_ACL_MASK, _NO_ID), 0o7)
    for key in entries:
        if key[0] in (_ACL_USER, _ACL_OWNING_GROUP, _ACL_GROUP):
            entries[key] &= mask
    entries[_ACL_MASK, _NO_ID] = mask | owner_permissions
    entries[_ACL_USER, previous.st_uid] = owner_permissions
    if not has_same_group:
        group_key = _ACL_GROUP, previous.st_gid
        entries[group_key] = entries.get(group_key, 0) | entries[_ACL_OWNING_GROUP, _NO_ID]
        entries[_ACL_OWNING_GROUP, _NO_ID] = 0
    packed = [_ACL_ENTRY.pack(key[0], entries[key], key[1]) for key in sorted(entries)]
    return acl[:_ACL_HEADER_BYTES] + b"".join(packed)


def _write_acl(path: Path, acl: bytes | None) -> bool:
    """Set the ACL, or with None remove an inherited one. Return whether that succeeded."""
    try:
        if acl is not None:
            os.setxattr(path, _ACL_ATTRIBUTE, acl)
        elif _read_acl(path) is not None:
            os.removexattr(path, _ACL_ATTRIBUTE)
    except OSError:
        return False
    return True


def _read_acl(path: Path) -> bytes | None:
    if hasattr(os, "getxattr"):
        with suppress(OSError):
            return os.getxattr(path, _ACL_ATTRIBUTE)
    return None
