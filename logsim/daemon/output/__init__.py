"""The output topic: records or events go on with their templates, thinned if the user asks."""
