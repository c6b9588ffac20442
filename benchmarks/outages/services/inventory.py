"""Keeps the stock in PostgreSQL. It logs with `logging`, without request ids."""

import logging
import os
from pathlib import Path

from flask import Flask, abort, request
from psycopg_pool import ConnectionPool

logging.basicConfig(level=logging.INFO, format="%(asctime)s %(levelname)s [%(name)s] %(message)s")
logging.getLogger("psycopg.pool").setLevel(logging.WARNING)
app = Flask(__name__)
database = f"postgresql://shop:{os.environ['SECRET']}@{os.environ['POSTGRES']}/postgres?connect_timeout=2"
pool = ConnectionPool(database, min_size=2, timeout=1.5, reconnect_timeout=2, open=True)


@app.before_request
def authenticate():
    if request.headers.get("X-Api-Key") != Path("inventory.key").read_text():
        app.logger.warning("Rejected a request from %s: invalid API key", request.remote_addr)
        abort(401)


@app.get("/stock/<int:sku>")
def stock(sku):
    with pool.connection() as connection:
        row = connection.execute("SELECT units FROM stock WHERE sku = %s", [sku]).fetchone()
    if row is None:
        abort(404)
    return {"units": row[0], "pallets": 1000 // row[0]}  # the everyday bug: it fails for what is sold out


@app.post("/stock/<int:sku>/reserve")
def reserve(sku):
    with pool.connection() as connection:
        taken = connection.execute("UPDATE stock SET units = units - 1 WHERE sku = %s AND units > 0", [sku]).rowcount
    if not taken:
        app.logger.warning("SKU %d is out of stock", sku)
        abort(409)
    app.logger.info("Reserved 1 unit of SKU %d", sku)
    return {}
