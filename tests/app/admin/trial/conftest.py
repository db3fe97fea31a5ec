from tests.support.trial import person

__all__ = ["person"]
