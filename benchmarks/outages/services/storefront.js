// The shop's API: products from the inventory through a cache, carts in the cache, and a checkout.
const fs = require("node:fs");
const http = require("node:http");
const Redis = require("ioredis");
const logger = require("pino")();

const { LISTEN, REDIS, ORDERS, INVENTORY, SECRET } = process.env;
const redis = new Redis(`redis://:${SECRET}@${REDIS}`, { commandTimeout: 1000, maxRetriesPerRequest: 1 });
redis.on("error", (err) => logger.error({ err }, "cache client error"));

async function call(method, url, reqId) {
  const headers = { "x-api-key": SECRET, "x-request-id": reqId };
  const response = await fetch(url, { method, headers, signal: AbortSignal.timeout(3000) });
  const body = await response.text();
  if (![200, 201, 402, 404, 409].includes(response.status)) {
    throw new Error(`Request failed with status code ${response.status}`);
  }
  return [response.status, body];
}

async function product(sku, reqId, log) {
  const cached = await redis.get(`product:${sku}`).catch((err) => log.warn({ err }, "cache read failed"));
  if (cached) return [200, cached];
  const [status, body] = await call("GET", `http://${INVENTORY}/stock/${sku}`, reqId);
  if (status === 200) redis.set(`product:${sku}`, body, "EX", 10).catch(() => {});
  return [status, body];
}

async function route(req, reqId, log) {
  if (req.headers["x-api-key"] !== fs.readFileSync("storefront.key", "utf8")) return [401, "{}"];
  const [, , resource, sku] = req.url.split("/");
  if (resource === "products") return product(sku, reqId, log);
  if (resource === "cart") {
    const items = await redis.hincrby("cart", sku, 1);
    log.info({ sku, items }, "added to cart");
    return [200, "{}"];
  }
  if (resource !== "checkout") return [404, "{}"];
  log.info({ sku }, "checkout started");
  return call("POST", `http://${ORDERS}/orders?sku=${sku}`, reqId);
}

const [host, port] = LISTEN.split(":");
http
  .createServer(async (req, res) => {
    const began = Date.now();
    const reqId = req.headers["x-request-id"];
    const log = logger.child({ reqId });
    const [statusCode, body] = await route(req, reqId, log).catch((err) => {
      log.error({ err }, "request errored");
      return [500, "{}"];
    });
    res.writeHead(statusCode).end(body);
    const fields = { req: { method: req.method, url: req.url }, res: { statusCode }, responseTime: Date.now() - began };
    log.info(fields, "request completed");
  })
  .listen(port, host, () => logger.info(`Server listening at http://${LISTEN}`));
