.PHONY: soak

# Takes about 25 minutes, and needs a full broker: Docker, or `make kafka`.
soak: dev
	$(BIN)/pytest -m soak --capture=no $(ARGS)
