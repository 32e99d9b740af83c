"""What `report` and `export` take for ten million samples and as many events."""

from functools import partial
from pathlib import Path

from measure import Bench, Command, Figures, output, spent

EXTENSIONS = ".isoprof", ".json", ".json.gz", ".pftrace", ".pb.gz", ".folded", ".html"


def read(extension: str, recording: str, program: Path) -> Figures:
    out = Path("out" + extension)
    command: Command = ["export", recording, "-o", out] if extension else ["report", recording]
    figures = spent([program, *command])
    out.unlink(missing_ok=True)
    return figures


def exports(bench: Bench) -> None:
    for millions in 1, 10:
        output([bench.program("large_recording"), millions * 10**6, f"{millions}.isoprof"])
    for extension in "", *EXTENSIONS:
        got = bench.in_turns(bench.versions(partial(read, extension, "10.isoprof")) | {
            "tenth": partial(read, extension, "1.isoprof", bench.program("isoprof"))},
            min(bench.rounds, 3))
        what = f"`export` to `{extension}`" if extension else "`report`"
        bench.compare_other(got, "elapsed", 0.25, f"{what}, s")
        bench.compare("its CPU time, s", got["isoprof.cpu"], "for a tenth", got["tenth.cpu"], 12)
        peak = got["isoprof.family_peak"]
        bench.state("its peak memory, MB", peak, "under 200", peak.median < 200)
