"""Plain-English tasks, failure analysis and forecasts."""
