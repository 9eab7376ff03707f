"""Latitude and longitude as metres on a plane, true to scale wherever users are near each other."""

from typing import Any

import numpy as np
import pymap3d
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

Array = NDArray[Any]

EARTH_RADIUS_M = 6_371_000.0
REGION_GAP_M = 50_000.0


def to_plane(degrees: Array) -> tuple[Array, Array]:
    """Each point as x + iy in metres, and the direction of east there.

    No one map keeps all distances, so each region of points is projected about its own centre,
    and then set at its true distance and bearing from the largest region.
    """
    points = np.column_stack(pymap3d.geodetic2ecef(degrees[:, 0], degrees[:, 1], 0))
    cells, cell_of = np.unique(points // REGION_GAP_M, axis=0, return_inverse=True)
    touching = KDTree(cells).query_pairs(1, p=np.inf, output_type="ndarray").T
    links = coo_array((np.ones(touching.shape[1]), tuple(touching)), shape=(len(cells),) * 2)
    region = connected_components(links, directed=False)[1][cell_of]

    sizes = np.bincount(region)
    x, y, z = (np.bincount(region, axis) / sizes for axis in points.T)
    centres = np.column_stack(pymap3d.ecef2geodetic(x, y, z)[:2])
    origin = centres[[sizes.argmax()]]
    outward, homeward = _equidistant(centres, origin), _equidistant(origin, centres)
    turn = np.exp(1j * (np.angle(outward) - np.angle(-homeward)))
    turn[sizes.argmax()] = 1
    return outward[region] + turn[region] * _equidistant(degrees, centres[region]), turn[region]


def degrees_near(degrees: Array, offset_m: Array) -> Array:
    """The latitude and longitude at a short offset, east + i north, from each point."""
    east, north = np.real(offset_m), np.imag(offset_m)
    moved = pymap3d.enu2geodetic(east, north, 0 * east, degrees[:, 0], degrees[:, 1], 0)
    return np.column_stack(moved[:2])


def _equidistant(degrees: Array, origins: Array) -> Array:
    """East + i north, with the true distance and bearing from the origin."""
    (latitude, longitude), (latitude0, longitude0) = degrees.T, origins.T
    east, north, up = pymap3d.geodetic2enu(latitude, longitude, 0, latitude0, longitude0, 0)
    flat = np.asarray(east) + 1j * np.asarray(north)
    arc_m = EARTH_RADIUS_M * np.arctan2(abs(flat), EARTH_RADIUS_M + up)
    return arc_m * np.exp(1j * np.angle(flat))
