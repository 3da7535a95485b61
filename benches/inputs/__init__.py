"""The seeded inputs. Importing a module registers its makers."""

from inputs import archives, logs, pairs, public, tables
from inputs.workshop import Workshop

__all__ = ["Workshop", "archives", "logs", "pairs", "public", "tables"]
