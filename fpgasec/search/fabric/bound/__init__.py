"""Lower bounds from integer programs that count actions."""
