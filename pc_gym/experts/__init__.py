"""The reply model, and the simulated expert that draws from it. It knows no domain."""
