"""`isokern correlate` on catalogues as other tools write them."""

import bz2
import gzip
import lzma

import h5py
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import MaskedColumn, Table

# 41 points on a meridian, a quarter degree apart.
RA, DEC = np.full(41, 10.0), np.arange(41) / 4
BINS, COUNTS = "--bins lin:0:1:4", [0, 40, 39, 38]
FRAME = pd.DataFrame({"ra": RA, "dec": DEC})
RADIANS = Table({"RA": np.radians(RA), "DEC": np.radians(DEC)}, units={"RA": "rad", "DEC": "rad"})


def with_tcuni(path):
    fits.BinTableHDU.from_columns(
        [fits.Column(name, "D", array=RADIANS[name], coord_unit="rad") for name in ("RA", "DEC")]
    ).writeto(path)


def in_two_members(path):
    RADIANS.write(path, format="fits")
    whole = path.read_bytes()
    path.write_bytes(gzip.compress(whole[:4000]) + gzip.compress(whole[4000:]))


def a_dataset_a_column(path):
    with h5py.File(path, "w") as file:
        file["meta/edges"] = [1, 2]
        for name in ("RA", "DEC"):
            file.create_dataset(
                f"galaxies/{name}", data=RADIANS[name].astype(">f8"), compression="gzip"
            ).attrs["units"] = "rad"


def npy(array):
    def write(path):
        with path.open("wb") as file:
            np.save(file, array)

    return write


def ecsv_of_stil(path):
    columns = "".join(
        f"# -\n#   name: {name}\n#   datatype: float64\n#   unit: rad\n" for name in ("ra", "dec")
    )
    path.write_text(
        f"# %ECSV 1.0\n# ---\n# delimiter: ' '\n# datatype:\n{columns}"
        + np.radians(FRAME).to_csv(sep=" ", index=False)
    )


WRITERS = {
    "tcuni": with_tcuni,
    "members": in_two_members,
    "datasets": a_dataset_a_column,
    "compound": lambda path: RADIANS.write(path, format="hdf5", path="data", serialize_meta=True),
    "records": npy(FRAME.assign(name="x").to_records(column_dtypes={"name": "U3", "ra": ">f4"})),
    "array": npy(np.stack([RA, DEC], axis=1)),
    "fortran": npy(np.stack([RA, DEC]).T),
    "ecsv": lambda path: RADIANS.write(path, format="ascii.ecsv", delimiter=","),
    "ipac": lambda path: RADIANS["DEC", "RA"].write(path, format="ascii.ipac"),
    "stil": ecsv_of_stil,
    "hashes": lambda path: FRAME.set_index(
        pd.Index([f"#{k}" for k in range(39)] + ["M31", "M32"], name="name")
    ).to_csv(path),
    "year": lambda path: FRAME.assign(id=1, **{"2020": 5})[["id", "2020", "ra", "dec"]].to_csv(
        path, index=False
    ),
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_form_from_a_file_and_from_standard_input(program, form):
    WRITERS[form](program.folder / "a")
    (program.folder / "a").rename(program.folder / "~a.Z[1]")
    assert list(program.everywhere(f"correlate '~a.Z[1]' {BINS}").DD) == COUNTS
    assert list(program.table(f"correlate - {BINS}", before="cat '~a.Z[1]' |").DD) == COUNTS


TEXT = FRAME.to_csv(index=False)
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",")


@pytest.mark.parametrize(
    ("content", "cause", "cure"),
    [
        (TEXT.encode("utf-16"), "--encoding", "--encoding utf-16"),
        (
            GERMAN.replace("ra;dec", "RA (°);Dec (°)").encode("cp1252"),
            "not UTF-8",
            "--encoding a=cp1252",
        ),
        (TEXT.replace(",", ":"), "--separator", "--separator :"),
        (TEXT + "% the end\n", "--comment", "--comment %"),
        ("1,2,3\n" + TEXT[7:], "3 cells", "--skip-rows 1"),
        (
            "name,type,ra,dec\nNGC1,G,,\n" + "".join(f"N,G,{row}\n" for row in TEXT.split()[1:]),
            "a:2: column ra: '' is empty",
            "--skip-missing",
        ),
        (TEXT + "1,-99\n", "beyond the pole", "--missing -99 --skip-missing"),
        (
            FRAME.add_prefix("target_").assign(alpha=-0.7, delta=0.1).to_csv(),
            "--ra and --dec",
            "--ra target_ra --dec target_dec",
        ),
        (FRAME.assign(z=1).to_csv(header=False, index=False), "no header", "--header ra,dec,z"),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(program, content, cause, cure):
    program.write("a", content)
    assert cause in program.refusal(f"correlate a {BINS}")
    assert list(program.table(f"correlate a {BINS} {cure}").DD) == COUNTS
    assert program.summary.get("skipped_rows", 0) == ("--skip-missing" in cure)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            FRAME.to_parquet(),
            'Parquet, which is not read here; in Python, pandas.read_parquet("a")',
        ),
        (lzma.compress(TEXT.encode()), "xz"),
        (bz2.compress(TEXT.encode()), "bzip2"),
        (FRAME.to_json(), "JSON"),
        (gzip.compress(TEXT.encode()) + b"11,20\n", "not gzip follow"),
        (
            "# ra dec\n10 20\n11 20\n# dec ra\n20 12\n",
            "a:4: this header has the columns in another order",
        ),
    ],
    ids=range(6),
)
def test_a_refusal_names_the_true_cause(program, content, cause):
    program.write("a", content)
    assert cause in program.refusal("correlate a")


def test_gzip_members_after_padding(program):
    program.write(
        "a", gzip.compress(TEXT[:50].encode()) + bytes(500) + gzip.compress(TEXT[50:].encode())
    )
    assert list(program.table(f"correlate a {BINS}").DD) == COUNTS


def test_several_files_and_tables_are_joined_or_refused(program):
    RADIANS[:20].write(program.folder / "a.fits")
    RADIANS[20:].write(program.folder / "b.fits")
    FRAME[20:][["dec", "ra"]].to_csv(program.folder / "b.csv")
    program.run("cat a.fits b.fits > both.fits")
    assert "joined with cat" in program.refusal("correlate both.fits")
    halves = map(fits.BinTableHDU, (RADIANS[:20], RADIANS[20:]))
    fits.HDUList([fits.PrimaryHDU(), *halves]).writeto(program.folder / "both.fits", overwrite=True)
    assert "--hdu all" in program.refusal("correlate both.fits")
    assert list(program.table(f"correlate both.fits --hdu all {BINS}").DD) == COUNTS
    assert program.table(f"correlate both.fits --hdu 1 {BINS}").DD[1] == 19
    found = program.table(f"correlate a.fits a.fits b.csv --more-data b.fits {BINS}")
    assert list(found.DD) == list(found.RR) == COUNTS
    assert "count twice" in program.refusal("correlate a.fits b.csv ./b.csv")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.h5", {"path": "d", "serialize_meta": True}),
        ("a.ecsv", {"serialize_method": "data_mask"}),
    ],
)
def test_astropys_masks(program, name, options):
    Table({"ra": MaskedColumn([*RA, 10], mask=np.arange(42) == 41), "dec": [*DEC, 0.1]}).write(
        program.folder / name, **options
    )
    assert "marks a missing value" in program.refusal(f"correlate {name}")
    assert list(program.table(f"correlate {name} {BINS} --skip-missing").DD) == COUNTS


def test_null_patches_and_weights_of_bits(program):
    table = Table({"RA": RA, "DEC": DEC, "P": MaskedColumn(np.arange(41) // 21, mask=DEC == 0.25)})
    table.write(program.folder / "a.fits")
    assert "row 2: column P" in program.refusal("correlate a.fits a.fits --patch P")
    program.table("correlate a.fits a.fits --patch P --skip-missing --patch-labels l.csv")
    assert program.summary["patches"] == 2
    assert list(pd.read_csv(program.folder / "l.csv").row[:3]) == [0, 2, 3]
    columns = [
        fits.Column("RA", "D", array=RA),
        fits.Column("DEC", "D", array=DEC),
        fits.Column("W", "1X", array=np.ones((41, 1), bool)),
    ]
    fits.BinTableHDU.from_columns(columns).writeto(program.folder / "b.fits")
    assert "format 1X" in program.refusal("correlate b.fits --weight W")


@pytest.mark.parametrize("name", ["o.fits", "o.parquet", "o.csv.xz", "o.h5.gz"])
def test_an_output_name_promises_no_other_format(program, name):
    program.write("a", TEXT)
    assert "promises" in program.refusal(f"correlate a -o {name}")
    assert not (program.folder / name).exists()


def test_matrices_from_several_files_and_standard_input(program):
    program.write("a", "1 1 1\n4\n")
    outcome = program.run("echo '1;1;1;0,5' | isokern invert a - --separator ';' --decimal ,")
    assert outcome.stdout.split() == ["2", "1", "1", "0.25", "2"]
