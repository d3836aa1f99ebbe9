"""Packed bits, the kernels that count them, and sums over blocks of rows."""

from cubelearn.bits.block import Block
from cubelearn.bits.matrix import BitMatrix
from cubelearn.bits.packing import pack, unpack
from cubelearn.bits.sample import LocalSample, Sample

__all__ = ["BitMatrix", "Block", "LocalSample", "Sample", "pack", "unpack"]
