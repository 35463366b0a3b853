"""The systems that Shinzato et al. (2022) compare with. They are trained and decoded by the product's own code."""
