"""ave-demo, and the synthetic catalogue that it trains on."""
