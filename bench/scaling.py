"""Whether memory stays flat over many calls, and whether costs grow as the job does."""

from report import Setting


def print_rows(setting: Setting, columns: list[str], program: str, *arguments: object) -> None:
    print(f"\n| device | {' | '.join(columns)} |\n|{' --- |' * (len(columns) + 1)}")
    for device in setting.devices:
        for line in setting.run(program, device, *arguments).splitlines():
            cells = [device, *line.split("\t")]
            print(f"| {' | '.join(cells)} |", flush=True)


def print_memory(setting: Setting) -> None:
    since = "MiB since a tenth: at the half, at the end"
    print_rows(setting, ["over", f"host, {since}", "GPU, likewise", "s"], "bench_memory")


def print_growth(setting: Setting) -> None:
    ratios = [f"{cost}, 10 n / n" for cost in ("work", "time", "memory")]
    columns = ["job", "n", *ratios, "s at 10 n", "MiB at 10 n"]
    print_rows(setting, columns, "bench_growth", setting.programs / "inlace", setting.scratch)
