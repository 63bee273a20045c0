"""The papers' experiments and other studies. No bundled model depends on them."""
