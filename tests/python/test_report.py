from benchmarks.report.cells import markdown
from benchmarks.report.publish import tables
from benchmarks.report.results import Part, stored_parts


def test_tables_say_what_could_not_run_without_the_public_data():
    parts = stored_parts()
    for part in parts.values():
        for name in [*part.measurements]:
            if any(word in name for word in ("course", "cms", "command/pixel", "command/unweight")):
                del part.measurements[name]
    made = {name: markdown(table) for name, table in tables(parts).items()}
    assert "| course | no data | 22 ms | no data | no data |" in made["sky"]
    assert "missed" not in made["pixel"]
    assert (
        "| **raw words to tracks** | no data | 25 µs | no data | 250 µs | no data |"
        in made["tracks"]
    )
    assert "no data" not in made["inverse"]


def test_tables_of_space_show_what_was_measured_and_say_what_was_not():
    parts = stored_parts()
    parts.pop("cuda-space", None)
    seconds = {"desi/isokern": 8.0, "desi-weights/isokern": 12.0, "box-r25/isokern": 0.04}
    seconds["box-r25/corrfunc"] = 0.12
    parts["serial-space"] = Part(
        parts["serial"].machine, {f"sky/{name}": {"seconds": s} for name, s in seconds.items()}
    )
    made = {name: markdown(table) for name, table in tables(parts).items()}
    assert "| desi-weights | no data | no data | 12 s, 1.5x |" in made["sky-space"]
    assert "| box-r25 | 40 ms | 120 ms | 3x |" in made["sky-space-corrfunc"]
