from benchmarks.report.cells import markdown
from benchmarks.report.publish import tables
from benchmarks.report.results import stored_parts


def test_tables_say_what_could_not_run_without_the_public_data():
    parts = stored_parts()
    for part in parts.values():
        for name in [*part.measurements]:
            if any(word in name for word in ("course", "cms", "command/pixel", "command/unweight")):
                del part.measurements[name]
    made = {name: markdown(table) for name, table in tables(parts).items()}
    assert "| course | no data | 22 ms | no data | no data |" in made["sky"]
    assert "missed" not in made["pixel"]
    assert "no data" not in made["inverse"]
