"""The papers' own features (Barnard, section 2): normalised cuts, then colour, texture, size, position, shape
and colour context for each region. It needs no download, and reads no text."""

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage.color import rgb2lab
from skimage.segmentation import slic

from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.base import REGIONS, PictureEncoding
from sightword_engine.system.parallel import cores

SIDE = 112
MAP_SIDE = 28
SUPERPIXELS = 100
SCALES = (1, 2, 4)  # of the texture filters, in pixels
ORIENTATIONS = 4
COLOUR_SPREAD = 14  # in Lab: neighbours this far apart are weakly joined
COLOUR_LEVELS = (np.linspace(20, 85, 4), np.array([-18, -7, -2, 3, 10, 25]), np.array([-25, -12, -3, 4, 13, 28]))

_down, _across = np.indices((SIDE, SIDE)) / SIDE - 0.5


class Classic:
    """Each feature is scaled to spread about as widely as the others."""

    reads_text = False
    side = SIDE
    at_once = cores()

    def picture(self, image: Image.Image) -> PictureEncoding:
        """Histograms of the whole picture, and the features of each region."""
        lab = rgb2lab(np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR), "f4") / 255)
        texture = _texture(lab[..., 0])
        labels = _segment(lab)
        step = SIDE // MAP_SIDE
        patch_map = labels[step // 2 :: step, step // 2 :: step]
        return PictureEncoding.of(_histograms(lab, texture), _regions(lab, texture, labels), patch_map, image)

    def text(self, text: str) -> Array:
        """Zero, which is near to nothing."""
        return np.zeros(0, "f4")


def _texture(lightness: Array) -> Array:
    """Edge energy at each scale and orientation, and blob energy at each scale: (side, side, 15)."""
    angles = np.arange(ORIENTATIONS) * np.pi / ORIENTATIONS
    energies = []
    for scale in SCALES:
        fine, coarse = (ndimage.gaussian_filter(lightness, sigma) for sigma in (scale / 2, scale))
        down, across = np.gradient(fine)
        energies += [scale**0.5 * np.abs(np.cos(angle) * across + np.sin(angle) * down) for angle in angles]
        energies.append(2 * np.abs(fine - coarse))
    texture: Array = np.log1p(np.stack(energies, axis=-1, dtype="f4"))
    return texture


def _segment(lab: Array) -> Array:
    """Normalised cuts over superpixels: always make the cheapest cut, until there are enough regions."""
    superpixels = slic(lab, SUPERPIXELS, compactness=0.12, max_num_iter=4, convert2lab=False, start_label=0)
    count = superpixels.max() + 1
    colours = _means(lab, superpixels, count)
    borders = _borders(superpixels, count)
    weights = borders * (np.exp(-np.square(colours[:, None] - colours).sum(axis=-1) / COLOUR_SPREAD**2) + 1e-3)
    weights[np.diag_indices(count)] = np.bincount(superpixels.ravel()) / 8
    parts = [_best_cut(weights, np.arange(count))]
    while len(parts) < REGIONS:
        parts.sort(key=lambda part: part[0])
        if not np.isfinite(parts[0][0]):
            break
        _, members, cut = parts.pop(0)
        parts += [_best_cut(weights, half) for half in (members[:cut], members[cut:])]
    region = np.empty(count, int)
    for number, (_, members, _) in enumerate(parts):
        region[members] = number
    labels: Array = region[superpixels]
    return labels


def _best_cut(weights: Array, members: Array) -> tuple[float, Array, int]:
    """Shi and Malik's cost, the members in the order of the second eigenvector, and where to cut them."""
    if len(members) < 2:
        return np.inf, members, 0
    own = weights[np.ix_(members, members)]
    roots = np.sqrt(own.sum(axis=1))
    order = np.argsort(np.linalg.eigh(own / roots / roots[:, None])[1][:, -2] / roots)
    own = own[np.ix_(order, order)]
    volumes = own.sum(axis=1).cumsum()
    cuts = (volumes - np.diag(own.cumsum(axis=0).cumsum(axis=1)))[:-1]
    costs = cuts / volumes[:-1] + cuts / (volumes[-1] - volumes[:-1])
    return float(costs.min()), members[order], int(costs.argmin()) + 1


def _regions(lab: Array, texture: Array, labels: Array) -> Array:
    """A region's meaning is its look with its place, shape and colour context. Its look is colour and texture."""
    pixel_features = np.concatenate([(lab - [50, 0, 5]) / [20, 9, 12], (texture - 1) * 1.2], axis=-1)
    means = _means(pixel_features, labels, REGIONS)
    spreads = np.sqrt(np.maximum(_means(np.square(pixel_features), labels, REGIONS) - np.square(means), 0))
    colours = means[:, :3]
    hues = np.arctan2(colours[:, 2:], colours[:, 1:2]) - np.arange(12) * np.pi / 6
    hues = np.exp(3 * (np.cos(hues) - 1)) * np.tanh(np.hypot(colours[:, 1:2], colours[:, 2:]))
    look = np.hstack(
        [np.arcsinh(colours), colours[:, :1] ** 2 / 2 - 0.5, 1.5 * hues - 0.3, means[:, 3:], 2 * spreads[:, :17] - 1]
    )

    areas = np.bincount(labels.ravel(), minlength=REGIONS)[:, None] / labels.size + 1e-4
    places = np.stack([_across, _down], axis=-1)
    centres = _means(places, labels, REGIONS)
    extents = np.sqrt(np.maximum(_means(np.square(places), labels, REGIONS) - np.square(centres), 0))
    borders = _borders(labels, REGIONS)
    outline = borders.sum(axis=1, keepdims=True) + 1
    shape = np.hstack(
        [np.log(areas * REGIONS) / 2, centres * [1, 3], 5 * extents - 0.6, outline / SIDE / np.sqrt(areas) / 3 - 1]
    )
    neighbours = borders @ look[:, :16] / outline
    scene = np.broadcast_to(areas.T @ look, look.shape)
    return np.hstack([unit(np.hstack([look, shape, 0.7 * neighbours, 1.5 * scene])), unit(look)])


def _histograms(lab: Array, texture: Array) -> Array:
    """Square roots of histograms, whose cosine is then the Hellinger similarity."""
    bins = [np.searchsorted(levels, lab[..., channel]) for channel, levels in enumerate(COLOUR_LEVELS)]
    bands = np.arange(SIDE)[:, None] * 3 // SIDE
    centre = (np.maximum(np.abs(_down), np.abs(_across)) < 0.28).astype(int)
    coarse = (bins[0] // 2 * 4 + (bins[1] + 1) // 2) * 4 + (bins[2] + 1) // 2
    edges = texture.reshape(SIDE, SIDE, len(SCALES), -1)[..., :ORIENTATIONS]
    strokes = np.digitize(edges.max(axis=-1), [0.4, 1, 1.7, 2.4]) * ORIENTATIONS + edges.argmax(axis=-1)
    grain = np.digitize(texture[..., :5].mean(axis=-1), [0.4, 0.9, 1.5])

    def histogram(codes: Array, size: int) -> Array:
        return unit(np.sqrt(np.bincount(codes.ravel(), minlength=size)))

    parts = [
        histogram((bins[0] * 7 + bins[1]) * 7 + bins[2], 248),
        0.8 * histogram(bands * 48 + coarse, 144),
        0.8 * histogram(grain * 48 + coarse, 192),
        1.6 * histogram(((bands + 3 * centre)[..., None].clip(max=3) * 3 + np.arange(3)) * 20 + strokes, 240),
    ]
    return unit(np.concatenate(parts))


def _means(values: Array, labels: Array, count: int) -> Array:
    """The mean of each channel over each label."""
    flat = labels.ravel()
    sums = [np.bincount(flat, channel, count) for channel in values.reshape(len(flat), -1).T]
    means: Array = np.stack(sums, axis=1) / np.maximum(np.bincount(flat, minlength=count), 1)[:, None]
    return means


def _borders(labels: Array, count: int) -> Array:
    """How long a border each two labels share."""
    touching = np.concatenate(
        [(labels[1:] * count + labels[:-1]).ravel(), (labels[:, 1:] * count + labels[:, :-1]).ravel()]
    )
    borders = np.bincount(touching, minlength=count * count).reshape(count, count) * (1 - np.eye(count))
    symmetric: Array = borders + borders.T
    return symmetric
