from tests.support.gathering import bench

__all__ = ["bench"]
