"""How `isokern correlate` reads positions in space, selections and products of weights."""

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.cosmology import FlatLambdaCDM
from astropy.table import MaskedColumn, Table
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

EDGES = np.linspace(0, 300, 7)
R = "--mode r --bins lin:0:300:6"
REDSHIFT = "--redshift Z --omega-m 0.3"


def survey(rows, seed):
    """The same points in every kind of coordinate, with Astropy's distances."""
    rng = np.random.default_rng(seed)
    ra, dec, z = rng.uniform([10, -5, 0.1], [30, 15, 0.3], (rows, 3)).T
    chi = FlatLambdaCDM(H0=100, Om0=0.3).comoving_distance(z).value
    a, d = np.radians([ra, dec])
    px, py, pz = chi * [np.cos(d) * np.cos(a), np.cos(d) * np.sin(a), np.sin(d)]
    columns = {"RA": ra, "DEC": dec, "Z": z, "CZ": z * 299792.458, "CHI": chi}
    weights = dict(zip("ABC", rng.uniform(0.5, 2, (3, rows)), strict=True))
    return pd.DataFrame(columns | {"PX": px, "PY": py, "PZ": pz} | weights)


def pairs(table, weights=None):
    products = None if weights is None else pdist(np.c_[weights], lambda a, b: a[0] * b[0])
    return list(np.histogram(pdist(table[["PX", "PY", "PZ"]]), EDGES, weights=products)[0])


DATA, RANDOMS = survey(120, 1), survey(200, 2)
XYZ = DATA[["PX", "PY", "PZ"]].set_axis(["x", "y", "z"], axis=1)


def write(program, name, table, form="csv"):
    path = program.folder / name
    if form == "fits":
        Table.from_pandas(table).write(path, format="fits")
    elif form == "hdf5":
        with h5py.File(path, "w") as file:
            file["header/edges"] = EDGES
            for column in table:
                file[f"galaxies/{column}"] = table[column].to_numpy()
    elif form == "npy":
        with path.open("wb") as file:
            np.save(file, table.to_records(index=False))
    else:
        table.to_csv(path, index=False, header=form == "csv")


FORMS = pytest.mark.parametrize("form", ["csv", "fits", "hdf5", "npy"])


@FORMS
def test_every_kind_of_position(program, form):
    write(program, "d", DATA, form)
    for options in (REDSHIFT, "--cz CZ --omega-m 0.3", "--distance chi", "--xyz PX,PY,PZ"):
        assert list(program.table(f"correlate d {R} {options}").DD) == pairs(DATA)
    assert program.summary["files"][0]["columns"].items() >= {"x": "PX", "z": "PZ"}.items()
    write(program, "xyz", XYZ[["z", "x", "y"]], form)
    assert list(program.table(f"correlate xyz {R}").DD) == pairs(DATA)


def test_a_coordinate_z_beside_a_redshift_z(program):
    write(program, "d", pd.concat([XYZ, DATA[["RA", "DEC", "Z"]]], axis=1))
    for options in ("--xyz x,y,z", REDSHIFT):
        found = program.table(f"correlate d d {R} {options} --select Z:0.2:")
        assert list(found.RR) == pairs(DATA.query("Z >= 0.2"))


def test_columns_without_names(program):
    write(program, "d", DATA[["RA", "DEC", "CZ"]], "bare")
    write(program, "r", RANDOMS[["DEC", "RA", "A", "CZ"]])
    write(program, "xyz", XYZ, "bare")
    job = f"{R} --cz 3 --omega-m 0.3"
    assert list(program.table(f"correlate d d {job}").RR) == pairs(DATA)
    assert "--random-cz" in program.refusal(f"correlate d r {job}")
    assert list(program.table(f"correlate d r {job} --random-cz CZ").RR) == pairs(RANDOMS)
    assert "--xyz X,Y,Z" in program.refusal(f"correlate xyz {R}")
    for options in ("--xyz 1,2,3", "--box 1e4"):
        assert list(program.table(f"correlate xyz {R} {options}").DD) == pairs(DATA)


def test_each_file_may_have_its_own_kind_of_position(program):
    write(program, "d", DATA[["RA", "DEC", "Z"]])
    write(program, "r", RANDOMS[["CHI", "Z", "DEC", "RA"]])
    write(program, "p", RANDOMS[["PX", "PY", "PZ"]])
    for arguments in (
        f"d r {REDSHIFT}",
        "d r --redshift 3 --omega-m 0.3",
        f"d r {REDSHIFT} --random-distance CHI",
        f"d p {REDSHIFT} --random-xyz PX,PY,PZ",
    ):
        found = program.table(f"correlate {R} {arguments}")
        assert (list(found.DD), list(found.RR)) == (pairs(DATA), pairs(RANDOMS))
    assert "--random-ra" in program.refusal(f"correlate d p {R} {REDSHIFT}")


@FORMS
def test_a_selection_cuts_every_catalogue_before_other_cells_are_judged(program, form):
    low, high = np.sort(DATA.Z)[[20, 100]]
    data = DATA.copy()
    data.loc[low > data.Z, ["DEC", "A"]] = [999, np.nan]
    data.loc[high < data.Z, "B"] = np.nan
    write(program, "d", data, form)
    write(program, "r", RANDOMS, form)
    cuts = f"--select B::1.8 --select Z:{float(low)!r}:{float(high)!r} --select A:0.6:"
    found = program.table(f"correlate d r {R} {REDSHIFT} {cuts} --jackknife 2 --patch-labels l")
    labels = pd.read_csv(program.folder / "l")
    for table, role, counts in ((DATA, "data", found.DD), (RANDOMS, "randoms", found.RR)):
        kept = table.query("@low <= Z < @high and B < 1.8 and A >= 0.6")
        assert list(counts) == pairs(kept)
        assert list(labels.row[labels.catalogue == role]) == list(kept.index)
        assert program.summary[role]["rows"] == len(kept)
        assert program.summary[role]["unselected"] == len(table) - len(kept)


@pytest.mark.parametrize("form", ["csv", "hdf5", "npy"])  # In FITS, infinity is a null.
def test_a_selection_needs_a_value_but_takes_an_infinite_one(program, form):
    write(program, "d", XYZ.assign(mag=[np.nan, np.inf, -np.inf, *range(117)]), form)
    assert "--skip-missing" in program.refusal(f"correlate d {R} --select mag:0:")
    program.table(f"correlate d {R} --select mag:0: --skip-missing")
    assert program.summary["skipped_rows"] == program.summary["data"]["unselected"] == 1


def test_a_masked_value_selects_nothing(program):
    table = Table.from_pandas(XYZ)
    table["mag"] = MaskedColumn(np.arange(120.0), mask=np.arange(120) == 100)
    table.write(program.folder / "d.ecsv", serialize_method="data_mask")
    assert "marks a missing value" in program.refusal(f"correlate d.ecsv {R} --select mag::50")


def test_row_numbers_run_through_many_blocks_and_files(program):
    table = survey(6000, 3).assign(pixel=lambda t: (t.RA > 20) * 2**62 - 7)
    write(program, "a", table[:5000])
    write(program, "b", table[5000:], "fits")
    write(program, "r", table)
    cuts = "--select A:1.9: --select pixel:-7: --threads 2"
    program.table(f"correlate a r --more-data b {cuts} --patch pixel --patch-labels l")
    labels = pd.read_csv(program.folder / "l").query("catalogue == 'data'")
    assert list(labels.row) == list(table.query("A >= 1.9").index)
    assert list(labels.patch) == list(table.pixel[labels.row])


def test_no_file_stays_uncut_for_lack_of_the_column(program):
    write(program, "d", DATA)
    write(program, "r", RANDOMS.rename(columns={"A": "other"}))
    job = f"{R} {REDSHIFT} --select A:1:"
    assert "--random-select none" in program.refusal(f"correlate d r {job}")
    assert "--cross-select none" in program.refusal(f"correlate d --cross r {job}")
    assert "r: cannot tell which column to cut" in program.refusal(
        f"correlate d --more-data r {job}"
    )
    for option, kept in (("none", RANDOMS), ("other::1", RANDOMS.query("A < 1"))):
        assert list(program.table(f"correlate d r {job} --random-select {option}").RR) == pairs(
            kept
        )


def test_a_selection_by_number_goes_only_where_the_number_means_the_same(program):
    write(program, "d", DATA[["RA", "DEC", "Z", "A", "B"]], "bare")
    write(program, "r", RANDOMS[["RA", "DEC", "Z", "C"]], "bare")
    job = f"correlate d r {R} --ra 1 --dec 2 --redshift 3 --omega-m 0.3"
    assert list(program.table(f"{job} --select 3:0.2:").RR) == pairs(RANDOMS.query("Z >= 0.2"))
    assert "--random-select" in program.refusal(f"{job} --select 4:1:")


@pytest.mark.parametrize(
    ("columns", "options", "weights"),
    [
        ("A B C", "", "A * B"),
        ("B", "", None),
        ("B", "--random-weight B", "B"),
        ("", "", "1 + 0 * Z"),
        ("A C", "--random-weight 'C * A'", "A * C"),
        ("A C", "", None),
    ],
)
def test_randoms_follow_a_product_of_weights(program, columns, options, weights):
    write(program, "d", DATA)
    write(program, "r", RANDOMS[["RA", "DEC", "Z", *columns.split()]], "fits")
    job = f"correlate d r {R} {REDSHIFT} --weight 'A*B' {options}"
    if weights is None:
        assert (
            f"only {columns[0]}; add the other columns, or name its weights with --random-weight"
            in program.refusal(job)
        )
        return
    found = program.table(job)
    assert_allclose(found.DD_w, pairs(DATA, DATA.A * DATA.B), rtol=1e-9)
    assert_allclose(found.RR_w, pairs(RANDOMS, RANDOMS.eval(weights)), rtol=1e-9)
    assert program.summary["data"]["weights"] == "columns A * B"


def test_no_order_of_files_loses_a_factor_and_a_lost_fkp_weight_is_named(program):
    write(program, "d", DATA.rename(columns={"B": "W_FKP"}))
    randoms = RANDOMS.rename(columns={"B": "W_FKP"})[["RA", "DEC", "Z", "A", "W_FKP"]]
    for name, table in ("whole", randoms[:100]), ("part", randoms.iloc[100:, :4]):
        write(program, name, table)
    write(program, "bare", randoms.iloc[100:, :3])
    job = f"{R} {REDSHIFT} --weight 'A*W_FKP'"
    for files in "whole part", "part whole", "whole bare", "bare whole":
        assert "--random-weight" in program.refusal(f"correlate d {files} {job}")

    def warnings(options):
        assert program.table(f"correlate d bare {options}").RR.sum() > 0
        return [each for each in program.summary.get("warnings", []) if "FKP" in each]

    assert len(warnings(job)) == len(warnings(f"{job} --cross d --cross-weight W_FKP")) - 1 == 1
    assert len(warnings(f"{R} {REDSHIFT} --cross d --cross-weight W_FKP")) == 1
    assert warnings(f"{job} --random-weight none") == warnings(f"{R} {REDSHIFT} --weight A") == []


def test_a_star_in_a_name_is_no_product_and_a_product_is_no_name(program):
    table = XYZ.assign(A=DATA.A, B=DATA.B, A_B=5.0, **{"M*": DATA.C, "B*A": 3.0})
    write(program, "d", table[:50])
    write(program, "e", table[50:].iloc[:, ::-1])
    for option, weights in {
        "A*B": DATA.A * DATA.B,
        "B*A": table["B*A"],
        "M*": DATA.C,
        "M**A": DATA.C * DATA.A,
        "A*M*": DATA.C * DATA.A,
    }.items():
        found = program.table(f"correlate d --more-data e {R} --weight '{option}'")
        assert_allclose(found.DD_w, pairs(DATA, weights), rtol=1e-9, err_msg=option)


SKY = "ra,dec,v,w\n1,2,0.1,1\n"
BOX = "x,y,z,w\n1,2,3,1\n"
OMEGA = "--omega-m 0.3"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (
            SKY + "1,2,-1e-4,1\n",
            f"--redshift v {OMEGA}",
            "a:3: column v: '-1e-4' is a negative red",
        ),
        (SKY + "1,2,-300,1\n", f"--cz v {OMEGA}", "a:3: column v: '-300' is a negative cz"),
        (SKY + "1,2,-1,1\n", "--distance v", "a:3: column v: '-1' is a negative distance"),
        (SKY + "1,2,3000,1\n", f"--redshift v {OMEGA}", "if it is cz in km/s, give --cz"),
        (SKY + "1,2,99,1\n", f"--redshift v {OMEGA}", "a:3: column v: '99' is past the limit"),
        (SKY, f"--cz v {OMEGA}", "for redshifts give --redshift"),
        ("ra,dec,cz\n1,2,3\n", f"--redshift cz {OMEGA}", "give --cz in its place"),
        ("ra,dec,z\n1,2,3\n", "--distance z", "give --redshift in its place"),
        ("ra,dec,v (km/s)\n1,2,3\n", f"--redshift v {OMEGA}", "has the unit 'km/s'"),
        ("ra,dec,cz (m/s)\n1,2,3e6\n", f"--cz cz {OMEGA}", "has the unit 'm/s'"),
        ("x (Mpc),y (Mpc),z (kpc)\n1,2,3\n", "", "different units"),
        (SKY, f"--redshift w {OMEGA}", "w is called like a weight, but --redshift takes"),
        (SKY, "--distance 2", "both the dec and the distance"),
        (SKY, "--xyz ra,dec,v", "ra is called like an angle"),
        (SKY, "--distance v --weight v", "both a position and the weight"),
        ("ra,dec,z,r\n1,2,3,4\n", "--distance r --weight 'r*z'", "z is called like a redshift"),
        (BOX, "--xyz x,x,z", "both the x and the y"),
        (BOX, "--weight 'w*y'", "y is called like a coordinate"),
        (BOX, "--weight 'w*'", "expected a column, or a product"),
        (BOX + "1,2,3,1e-60\n", "--weight 'w*w'", "a:3: column w: '1e-60' makes a product"),
        (BOX + "1e31,2,3,1\n", "", "a:3: column x: '1e31' is past the limit"),
        ("ra,dec,x,y,z\n1,2,3,4,5\n", "", "whether z is a coordinate"),
        ("ra,dec,z\n1,2,3\n", "", "one of --redshift, --cz and --distance"),
        (BOX, "--select z:4:5 --select x:0:", "none of its 1 rows has 4 <= z < 5 and 0 <= x"),
        (BOX, "--select q:4:5", "no column is called 'q'"),
    ],
    ids=lambda value: value[:24],
)
def test_a_refusal_names_its_cause(program, content, options, cause):
    program.write("a", content)
    assert cause in program.refusal(f"correlate a {R} {options}")


def test_a_number_overrules_a_misleading_name(program):
    write(program, "d", DATA[["RA", "DEC", "CHI"]].rename(columns={"CHI": "cz"}))
    assert "choose it by its number, 3" in program.refusal(f"correlate d {R} --distance cz")
    assert list(program.table(f"correlate d d {R} --distance 3").RR) == pairs(DATA)
    assert "cz is called like" in program.summary["warnings"][0]


def test_a_binary_table_names_the_row(program):
    write(program, "d", DATA.assign(Z=np.where(DATA.index == 6, -1, DATA.Z)), "fits")
    assert "d: row 7: column Z: '-1' is a negative" in program.refusal(
        f"correlate d {R} {REDSHIFT}"
    )
    program.table(f"correlate d {R} {REDSHIFT} --select Z:0:")
    assert program.summary["data"]["rows"] == 119
