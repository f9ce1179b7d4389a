"""`isokern gp` on readings as loggers and archives write them."""

import numpy as np
import pandas as pd
import pytest

MODEL = "--kernel matern32 --variance 4 --mean 20"
GP = f"gp a {MODEL} --noise 0.1"
DATES = pd.date_range("2024-03-13 22:00", periods=4, freq="h")
HOURS, VALUES = np.arange(4.0), np.array([21.125, 22, 23.375, 19])


def covariance(distance):
    s = np.sqrt(3) * distance / 6
    return 4 * (1 + s) * np.exp(-s)


def mean_at(hour, noise=0.1):
    system = covariance(abs(HOURS[:, None] - HOURS)) + noise * np.eye(4)
    return 20 + covariance(abs(HOURS - hour)) @ np.linalg.solve(system, VALUES - 20)


def table(header, row, dates=DATES):
    return (
        header
        + "\n"
        + "".join(
            date.strftime(row).format(value, int(date.timestamp())) + "\n"
            for date, value in zip(dates, VALUES, strict=True)
        )
    )


FORMS = [
    (table("station,year,month,day,hour,value", "A,%Y,%m,%d,%H,{}"), ""),
    (table("sensor,date,time,value", "a,%F,%T,{}"), ""),
    (table("station,date,value", "A,%Y%m%d%H,{}"), ""),
    (table("timestamp,value", "%F %T,{}"), ""),
    (table('"Date Time, GMT-05:00",value', "%F %T,{}", DATES - pd.Timedelta("5h")), ""),
    (table("sensor,timestamp,value", "a,{1},{0}"), ""),
    (table("sensor,timestamp,value", "a,{1}000,{0}"), ""),
    (
        table("sensor;time;value", "a;%d.%m.%Y %H:%M;{}")
        .replace("21.", "21,")
        .replace("23.3", "23,3")
        .replace("22.0", "22")
        .replace("19.0", "19"),
        "",
    ),
    (table("sensor,time,value", "a,%m/%d/%Y %I:%M %p,{}"), ""),
    (table("sensor,time,value", "a,%d %b %y %Hh,{}"), "--date-format '%d %b %y %Hh'"),
    (table("sensor;time;value", "a;%FT%R;{}").replace(".0", ""), "--decimal ."),
    (table("sensor,time,value", "a,%FT%R,{}", DATES + pd.Timedelta("9h")), "--zone +09:00"),
    (
        table("entity_id,state,last_changed", "s,{},%FT%T.000Z")
        + "s,unavailable,2024-03-14T05:00:00Z\n",
        "",
    ),
    (
        table('"","sensor","time","value"', '"%H","a",%F %T,{}')
        + '"9","a",2024-03-15 00:00:00,NA\n"8","a",2024-03-16 00:00:00,NaN\n',
        "",
    ),
    (
        table("sensor,time,value", "a,%FT%R,{}") + "a,2024-03-15,-9999\na,2024-03-16,77\n",
        "--missing 77",
    ),
    (table("id,timestamp,value", "%H,%F %T,{}"), "--sensor-column none"),
    (table("station,MESS_DATUM,T,value", "A,%Y%m%d%H,5.%H,{}"), ""),
]


@pytest.mark.parametrize(("content", "options"), FORMS, ids=range(len(FORMS)))
def test_every_form_gives_the_same_predictions(program, content, options):
    program.write("a", content)
    found = program.everywhere(
        f"{GP} --length 6h --at 2024-03-13T22:30Z:2024-03-14T00:30Z:1h {options}"
    )
    assert list(found["mean"]) == pytest.approx(
        [mean_at(hour) for hour in (0.5, 1.5, 2.5)], abs=1e-8
    )
    assert found.t[2] == "2024-03-14T00:30:00Z"
    assert program.summary["missing"] == content.count("\n") - 5


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("date,value\n202312,1\n202401,2\n", "", "six digits"),
        (
            "sensor,datetime,tz_cd,value\na,2024-03-10 01:00,EST,1\n",
            "",
            "tz_cd belongs to the time",
        ),
        ("state,date,cases\n1,2024-01-01,100\n6,2024-01-01,200\n", "", "its times repeat"),
        (
            "time,mote,value\n" + "".join(f"{k},{k % 3},1.5\n" for k in range(30)),
            "",
            "column mote tells",
        ),
        (FORMS[-2][0], "", "each row a sensor"),
        (FORMS[5][0], "", "write it with its unit"),
        ("sensor;t;value\nA;0;21.125\nA;1;22\n", "", "--decimal"),
        ("sensor,time,value\na,01/02/2024,1\n", "", "--date-format"),
        (
            "sensor,time,value\na,2024-03-01T12:00+09:00,1\na,2024-03-01T13:00,2\n",
            "",
            "a:3: column time",
        ),
        (
            "sensor,time,value\na,2024-03-01T12:00+09:00,1\n",
            "--from 2024-03-01T12:00:00",
            "names no zone",
        ),
        (
            "sensor,time,depth,value\na,1,5,1\na,1,10,2\na,2,5,1\na,2,10,3\n",
            "",
            "column depth tells apart",
        ),
        (
            "time,place,ppm\n1,north,1\n2,south,2\n3,north,1\n4,south,2\n",
            "",
            "column place tells apart",
        ),
        ("sensor,month,day,value\na,3,1,1\na,4,1,2\n", "", "--time-column"),
    ],
    ids=range(13),
)
def test_what_could_be_misread_is_refused(program, content, options, cause):
    program.write("a", content)
    assert cause in program.refusal(f"{GP} --length 0.25 --one-step {options}")


def test_a_fraction_is_of_the_last_unit_written(program):
    program.write("a", "time,value\n2024-03-01T12:30.5,1\n")
    assert program.table(f"{GP} --length 1 --one-step").t[0] == "2024-03-01T12:30:30Z"


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("time,north,south\n1,21,22\n2,23,\n", "", {"north": [21, 23], "south": [22]}),
        (
            "TOA5,x\nTIMESTAMP,RECORD,A,B\nTS,RN,C,C\n,,Avg,Avg\n1,0,5,6\n",
            "",
            {"A[C]": [5], "B[C]": [6]},
        ),
        ("sensor,time,value,unit\n,,-,\na,1,1,ppm\na,2,2,\n", "", {"a": [1, 2]}),
        ("# time value\n1 10\n2 11\n", "--header 1", {"value": [10, 11]}),
        ("# time value\n1 10\n2 11\n", "--header yes", {"value": [10, 11]}),
        ("time,101,102\n1,21,22\n2,23,24\n", "", {"101": [21, 23], "102": [22, 24]}),
        (
            "station,time,parameter,value\na,1,pm10,21\na,1,o3,90\n",
            "",
            {"a/o3": [90], "a/pm10": [21]},
        ),
        (
            "station,time,pm10,o3\na,1,21,90\n",
            "--value-column pm10,o3",
            {"a/o3": [90], "a/pm10": [21]},
        ),
        ("sensor,time,depth,value\na,1,5,1\na,1,10,2\n", "--ignore-column depth", {"a": [1, 2]}),
        ("n,sensor,time,value,wind\n1,a,1,1,3.5\n2,a,1,2,3.6\n3,a,2,3,3.7\n", "", {"a": [1, 2, 3]}),
    ],
)
def test_which_readings_make_a_sensor(program, content, options, expected):
    program.write("a", content)
    found = program.table(f"{GP} --length 1 --one-step {options}").astype({"sensor": str})
    assert found.groupby("sensor").value.agg(list).to_dict() == expected


def test_several_files_of_single_series(program):
    program.write("a", "time,value\n1,5\n3,6\n")
    program.write("b.csv", "value,time\n7,2\n")
    assert "--sensor-per-file" in program.refusal(f"{GP} b.csv --length 1 --one-step")
    assert list(program.table(f"{GP} b.csv --length 1 --one-step --sensor-per-file").sensor) == [
        "a",
        "a",
        "b",
    ]


def test_a_column_of_noise_and_a_file_of_times(program):
    sigma = np.array([0.5, 1, 2, 0.25])
    pd.DataFrame({"sensor": "a", "hours": HOURS, "value": VALUES, "sigma": sigma}).to_csv(
        program.folder / "a"
    )
    program.write("at", "1.5\n")
    assert program.everywhere(f"gp a {MODEL} --length 6h --at at")["mean"][0] == pytest.approx(
        mean_at(1.5, sigma**2), abs=1e-12
    )
    assert "would replace" in program.refusal(f"gp a {MODEL} --length 6h --at at -o at")


def test_each_sensor_answers_its_own_rows(program):
    program.write("a", "sensor,t,value\na,1,30\nb,1,10\nc,1,20\n")
    program.write("at", "sensor,t\nc,5\na,1\na,2\n")
    found = program.table(f"{GP} --length 1 --at at")
    assert list(zip(found.sensor, found.t, strict=True)) == [("a", 1), ("a", 2), ("c", 5)]
    assert found["mean"][0] == pytest.approx(20 + 10 * 4 / 4.1)


def test_places_as_inputs(program):
    pd.DataFrame({"t": [0, 0, 1, 1], "x": 0.6 * HOURS, "y": 0.8 * HOURS, "value": VALUES}).to_csv(
        program.folder / "a"
    )
    program.write("at", "y,x\n1.2,0.9\n")
    job = f"{GP} --length 6 --x-column x --y-column y"
    assert program.everywhere(f"{job} --at at")["mean"][0] == pytest.approx(mean_at(1.5), abs=1e-12)
    steps = program.everywhere(f"{job} --one-step")
    assert list(steps.n) == [0, 0, 2, 2]
    assert steps.variance[2] < steps.variance[3]
