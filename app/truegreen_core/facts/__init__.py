"""Everything that a verdict may depend on, frozen so that the verdict can be replayed."""
