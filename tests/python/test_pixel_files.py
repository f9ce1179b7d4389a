"""`isokern pixel` on digis, links and geometries as experiments write them."""

import numpy as np
import pandas as pd
import pytest

CMS = "module,layer,det_id,cx,cy,cz,ux,uy,uz,vx,vy,vz,wx,wy,wz"
CMS += ",shift_x,shift_y,charge_width_x,charge_width_y"
MODULE = "0,0,303042564,3,0,0,0,1,0,0,0,1,1,0,0,0,0,0,0"
TWICE = "module,row,col,charge\n1,1,1,30\nmodule,row,col,charge\n1,1,1,50\n1,1,2,50\n"
FRAMES = "frame,module,row,col,charge\n0,1,1,1,30\n0,1,5,5,1\n1,1,1,2,50\n"


@pytest.mark.parametrize(
    ("content", "options", "events", "charges"),
    [
        (
            "entry,subentry,module,row,col,charge\n0,0,5,10,10,5\n0,1,5,10,11,5\n1,0,5,10,11,6\n",
            "",
            2,
            [10, 6],
        ),
        ("entry,module,row,col,charge\n0,5,1,1,1\n1,5,1,2,1\n2,5,1,3,1\n", "", 1, [3]),
        ("run,lumi,event,module,row,col,charge\n1,2,7,5,10,10,5\n1,1,7,5,10,10,6\n", "", 2, [6, 5]),
        (TWICE, "--parts separate", 2, [30, 100]),
        (TWICE, "--parts joined", 1, [50]),
        (
            "hit_id,volume_id,layer_id,module_id,ch0,ch1,value\n1,7,2,1,10,10,1\n2,8,2,1,10,11,2\n3,9,2,1,10,12,3\n",
            "",
            1,
            [1, 2, 3],
        ),
        ("layer,module,row,col,charge\n0,1,1,1,30\n1,1,1,2,50\n", "", 1, [30, 50]),
        (
            "geometry_id,measurement_id,channel0,channel1,timestamp,value\n"
            + "".join(
                f"1224979236083738112,{k // 2},{10 + (k + 1) // 2},20,0,0.25\n" for k in range(4)
            ),
            "",
            1,
            [1],
        ),
        (
            "module,row,col,timestamp,value\n1,0,0,0,1\n1,0,0,25,2\n1,5,5,0,3\n1,5,6,25,4\n",
            "",
            2,
            [1, 3, 2, 4],
        ),
        (
            "module,row,col,time,value\n1,0,0,0.5,1\n1,0,1,1.5,2\n1,0,2,26,4\n",
            "--time-step 25",
            2,
            [3, 4],
        ),
        (FRAMES, "--event-column frame", 2, [30, 1, 50]),
        (FRAMES, "--ignore-column frame", 1, [80, 1]),
        (
            "id,module,row,col,charge,tot,quality,eloss\n1,1,1,1,3,7,0,0.1\n2,1,1,1,4,8,1,0.2\n",
            "--duplicates sum",
            1,
            [7],
        ),
    ],
    ids=range(13),
)
def test_events_and_modules_stay_apart(program, content, options, events, charges):
    program.write("a", content)
    assert list(program.everywhere(f"pixel a {options}").charge) == charges
    assert program.summary["events"] == events


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (TWICE, "", "a:3: the header is repeated"),
        (FRAMES, "", "column frame tells apart"),
        (
            "event,module,row,col,charge\n0,1,1,1,3\nevent,module,row,col,charge\n0,1,1,1,3\n",
            "",
            "event 0 is in several",
        ),
        ("module,row,col,adc\n0,1,1,85\n", "--min-charge 4000", "no gains"),
        ("module,row,col,time,value\n1,0,0,0.5,1\n1,0,1,1.5,2\n", "", "--time-step"),
        ("module,row,col,adc\n0,1,1,85\n", "--geometry g", "at right angles"),
        ("module,row,col,adc\n0,1,1,85\n", "--geometry um", "is in um"),
    ],
    ids=range(7),
)
def test_what_could_be_misread_is_refused(program, content, options, cause):
    program.write("a", content)
    program.write("g", f"{CMS}\n{MODULE.replace('0,1,0,0,0,1', '0,1,0,0,1,0')}\n")
    program.write("um", f"{CMS},thickness (um)\n{MODULE},285\n")
    assert cause in program.refusal(f"pixel a {options}")


def test_the_key_of_an_event_is_in_its_rows_and_finds_its_links(program):
    program.write("a", "run,lumi,event,module,row,col,charge\n1,1,7,5,1,1,5\n1,2,7,5,1,1,6\n")
    program.write(
        "l", "run,lumi,event,module,row,col,particle_id\n1,2,7,5,1,1,22\n1,1,7,5,1,1,11\n"
    )
    found = program.table("pixel a --links l")
    assert found[["run", "lumi", "event", "particle1"]].to_numpy().tolist() == [
        [1, 1, 7, 11],
        [1, 2, 7, 22],
    ]


def test_a_geometry_with_its_own_size_and_invalid_digis(program):
    program.write(
        "g", f"{CMS},rows,cols,pitch_x,pitch_y,thickness\n{MODULE},672,434,0.0025,0.01,0.015\n"
    )
    program.write("a", "module,row,col,charge\n9999,0,0,0\n0,100,200,5000\n")
    assert list(program.everywhere("pixel a --geometry g --hits h.csv --labels l.csv").module) == [
        0
    ]
    assert program.summary["invalid_digis"] == 1
    hit = pd.read_csv(program.folder / "h.csv")
    assert (*hit.x_local, *hit.y_local) == pytest.approx((-0.58875, -0.165))


@pytest.mark.parametrize("bits", [10, 11])
def test_links_by_det_id_and_packed_channel(program, bits):
    program.write("g", f"{CMS}\n{MODULE}\n")
    program.write("a", "module,row,col,charge\n0,100,200,5\n0,7,9,6\n")
    program.write(
        "l",
        f"detId,channel,simTrackId\n303042564,{100 << bits | 200},4\n303042564,{7 << bits | 9},8\n",
    )
    assert list(program.table("pixel a --geometry g --links l").particle1) == [4, 8]
    assert program.summary["channel_bits"] == bits


def test_trackml_as_it_is_distributed(program, data):
    cells, hits, modules, particles = (
        pd.read_csv(data / f"pixel/trackml_{name}.csv.gz")
        for name in ("cells", "hits", "modules", "particles")
    )
    own = {
        "cells": cells[["hit_id", "ch0", "ch1", "value"]],
        "hits": hits.merge(modules, on="module")[
            ["hit_id", "x", "y", "z", "volume_id", "layer_id", "module_id"]
        ],
        "truth": hits[["hit_id", "particle_id", "tx"]],
        "particles": particles,
    }
    for event in (1000, 1001):
        for name, table in own.items():
            table.to_csv(program.folder / f"event{event:09}-{name}.csv", index=False)
    modules.drop(columns="module").to_csv(program.folder / "detectors.csv", index=False)
    joined = data / "pixel/trackml_cells.csv.gz"
    expected = program.table(
        f"pixel {joined} --links {joined} --geometry {data}/pixel/trackml_modules.csv.gz --hits "
        "h0.csv"
    )
    found = program.everywhere(
        "pixel event*.csv --geometry detectors.csv --hits h.csv --dump d.txt"
    )
    ids = modules.volume_id * 10**9 + modules.layer_id * 10**6 + modules.module_id
    expected = expected.assign(module=ids[expected.module].to_numpy())
    assert found.equals(
        pd.concat([expected.assign(event=1000), expected.assign(event=1001)], ignore_index=True)
    )
    first, second = (
        pd.read_csv(program.folder / name)[["x", "y", "z"]] for name in ("h0.csv", "h.csv")
    )
    assert first.equals(second[: len(first)])
    dump = pd.read_csv(program.folder / "d.txt", sep=" ", header=None).merge(
        particles, left_on=8, right_on="particle_id"
    )
    assert len(dump) == 2 * 2631
    assert np.allclose(dump[9], np.hypot(dump.px, dump.py))
    assert "would replace" in program.refusal(
        "pixel event000001000-cells.csv -o event000001000-hits.csv"
    )


def test_any_threads_give_the_same_bytes(program):
    event, module, row, col, charge = np.random.default_rng(1).integers(0, 40, (5, 200_000))
    pd.DataFrame(
        {"event": event, "module": module, "row": row, "col": col, "charge": charge}
    ).to_csv(program.folder / "a")
    one, many = (
        program.run(f"isokern pixel a --backend serial --duplicates sum --threads {n}").stdout
        for n in (1, 5)
    )
    assert one == many
    assert sum(int(line.rpartition(",")[2]) for line in one.split()[1:]) == charge.sum()


def test_cells_that_name_their_modules_leave_other_files_alone(program):
    program.write("cells.csv", "module,ch0,ch1,value,hit_id\n0,1,1,5,9\n")
    program.write("g", f"{CMS}\n{MODULE}\n")
    for _ in range(2):
        assert list(program.table("pixel cells.csv --geometry g --hits hits.csv").charge) == [5]
