"""`ridgematch experiment`: rerun a paper."""

from typing import Annotated, Any

from typer import Argument, Option

import ridgematch as rm

from ...base.output import check_writable
from .. import options
from ..groups import App
from ..printing import note, print_json, print_table
from . import coupdate as shared

app = App()
group = App(help="Rerun a paper's experiments and write a report.", no_args_is_help=True)
app.add_typer(group, name="experiment")

Report = Annotated[str, Option("--output", "--report", "-o", help="The HTML report.")]


@group.command()
def selection(
    scoring: options.Scoring,
    faces: options.Faces,
    sources: Annotated[
        list[str] | None,
        Argument(
            help="Templates, faces, vectors or scores, each user's samples in time order. "
            "Default: synthetic fingers."
        ),
    ] = None,
    output: Report = "selection.html",
    k: Annotated[
        int | None, Option("-k", "--k", help="Templates a user. Default: 5, or half of --train.")
    ] = None,
    fusion: options.Fusion = "mean",
    train: Annotated[
        int | None, Option(help="Samples a user to select from. Default: up to 25.")
    ] = None,
    test: Annotated[int | None, Option(help="Samples a user to test on.")] = None,
    index_sets: Annotated[int, Option(help="The most index sets to evaluate.")] = 53_130,
    fingers: Annotated[int | None, Option(help="Synthetic fingers. Default: 50.")] = None,
    impressions: Annotated[int | None, Option(help="Of each. Default: 200.")] = None,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Template selection and update: Uludag, Ross and Jain (2004)."""
    from ...reports.selection import write

    check_writable(output, overwrite=overwrite)
    how: dict[str, Any] = {"k": k, "fusion": fusion, "train": train, "test": test, "seed": seed}
    data: Any
    if sources:
        if (fingers, impressions) != (None, None):
            raise rm.InputError("--fingers and --impressions size synthetic data; drop them")
        data = scoring.matrix(sources, entrant := faces.entrant())
        name = sources[0] + (", ..." if len(sources) > 1 else "")
        name += f" (extractor {data.rows.extractor})" if data.rows.extractor else ""
        name += " (eigenfaces learnt from all its images, without labels)" if entrant else ""
    else:
        size = 50 if fingers is None else fingers, 200 if impressions is None else impressions
        data, name = rm.synthetic.generate(*size, seed), f"synthetic fingers (seed {seed})"
        how |= {"matcher": scoring.synthetic_matcher(), "threads": scoring.files.threads}
    results = rm.experiments.selection.run(data, index_sets=index_sets, name=name, **how)
    write(results, output, overwrite=overwrite)
    if json:
        print_json({"report": output, **results.summary()})
    else:
        show_selection(results)
        print(f"Report: {output}")


def show_selection(results: "rm.experiments.selection.Results") -> None:
    """Print the findings and the main tables of the selection experiment."""
    from ...reports import findings
    from ...reports import selection as report

    print_table(findings.HEADER, findings.brief(results.findings))
    print()
    for table in report.selection_table(results), report.update_table(results):
        if table.rows:
            print(table.caption)
            print_table(table.header, table.rows)
            print()


@group.command()
def coupdate(
    data: shared.Sources,
    schedule: shared.Schedule,
    output: Report = "coupdate.html",
    clients: Annotated[
        int | None, Option(help="Use the first so many. Default: as many as both have.")
    ] = None,
    samples: Annotated[
        int | None,
        Option("--samples", "--n-total", "-N", help="N a client. Default: the usual, up to 20."),
    ] = None,
    trials: shared.Trials = 10,
    couplings: Annotated[int, Option(help="Random pairings of faces with fingers.")] = 5,
    fmr: shared.Fmr = 0,
    impostors: shared.Impostors = 0.2,
    impostor_fmr: Annotated[
        float, options.rate_option(help="FMR of the thresholds in the run with impostors.")
    ] = 0.001,
    seed: options.Seed = 0,
    overwrite: options.Overwrite = False,
    json: options.Json = False,
) -> None:
    """Rerun Didaci, Marcialis and Roli (2009): co-update simulated beside each model.

    Without data it runs on the paper's Table 1 and on synthetic fingers. Given only one trait,
    synthetic fingers are the other.
    """
    from ...reports import findings
    from ...reports.coupdate import write

    check_writable(output, overwrite=overwrite)
    experiment = rm.experiments.coupdate
    protocol = experiment.Protocol(
        schedule.batch, schedule.steps, trials, couplings, fmr, impostors, impostor_fmr, seed
    )
    matrices = data.matrices()
    studies = [] if matrices else [experiment.on_table1(protocol)]
    first, second = matrices if len(matrices) == 2 else ("face", "finger")
    if len(matrices) == 1 and data.sources:
        second, matrices = "given", {"given": matrices["first"]}
    studies.append(
        experiment.on_data(
            matrices.get(first),
            matrices.get(second),
            protocol,
            clients=clients,
            samples=samples,
            matcher=None if second in matrices else data.scoring.synthetic_matcher(),
            names=(first, second),
            threads=data.scoring.files.threads,
        )
    )
    write(output, studies, protocol, overwrite=overwrite)
    if json:
        print_json({"report": output, "studies": [study.summary() for study in studies]})
        return
    for study in studies:
        for name, found in study.findings().items():
            print(f"{study.title}: {name}")
            print_table(findings.HEADER, findings.brief(found))
            print()
        print(f"{study.title}: largest error on the mean FRR curve")
        errors = {model: study.errors(model).largest_frr for model in experiment.MODELS}
        rows = ((model, *(f"{error:.2%}" for error in own)) for model, own in errors.items())
        print_table(("model", *study.names), rows)
        for remark in study.notes:
            note(f"note: {remark}")
        print()
    print(f"Wrote {output}")
