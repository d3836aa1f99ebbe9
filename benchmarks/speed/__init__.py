"""Everything that users call, on generated inputs, beside its fastest peer."""
