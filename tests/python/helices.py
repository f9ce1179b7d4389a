"""Made-up particles and raw words, in NumPy alone."""

import numpy as np
import pandas as pd

GEV_PER_TESLA_CM = 0.00299792458
RADII = np.array([3.0, 7, 11, 16])
BARREL = [(k, k + 1, 900, -40, 40, 20) for k in range(3)]


def particles(count, events=1, seed=0):
    """Far enough apart in phi that no two share a doublet, for a `count` of up to 20."""
    rng, size = np.random.default_rng(seed), count * events
    return pd.DataFrame(
        {
            "event": np.repeat(np.arange(events), count),
            "particle_id": np.tile(np.arange(1, count + 1), events),
            "pt": rng.uniform(1.5, 6, size),
            "eta": rng.uniform(-0.9, 0.9, size),
            "phi": np.tile(np.linspace(-3, 3, count), events),
            "z0": rng.uniform(-3, 3, size),
            "charge": rng.choice([-1, 1], size),
        }
    )


def hits_of(made, field=3.81):
    """Where helices from the beam cross four cylinders. A positive charge turns clockwise."""
    rows = made.loc[made.index.repeat(4)].reset_index(drop=True)
    r = np.tile(RADII, len(made))
    turn = np.arcsin(r * rows.charge * field * GEV_PER_TESLA_CM / (2 * rows.pt))
    return rows[["event", "particle_id"]].assign(
        layer=np.tile(np.arange(4), len(made)),
        x=r * np.cos(rows.phi - turn),
        y=r * np.sin(rows.phi - turn),
        z=rows.z0 + r / np.sinc(turn / np.pi) * np.sinh(rows.eta),
    )


def word(link, roc, row, col, adc):
    """In the layout of a row and a column."""
    return link << 26 | roc << 21 | col << 15 | row << 8 | adc


def block(fed, payload):
    """The words that a FED sends."""
    padded = [*payload, *[0] * (len(payload) % 2)]
    return [fed << 8, 0x5000_0000, *padded, 0, 0xA000_0000 | len(padded) // 2 + 2]


def raw_file(events):
    """Each event maps FEDs to their payloads."""
    words = []
    for event in events:
        words.append(len(event))
        for fed, payload in event.items():
            words += [fed, 4 * len(block(fed, payload)), *block(fed, payload)]
    return np.array(words, "<u4").tobytes()


def assert_same(found, expected):
    """Two results of one stage."""
    assert type(found) is type(expected)
    for name in expected.__dataclass_fields__:
        ours, theirs = np.asarray(getattr(found, name)), np.asarray(getattr(expected, name))
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), name
        assert ours.tobytes() == theirs.tobytes(), name
