// Charges cards. It logs with console.log: no time, no level and no request id.
const crypto = require("node:crypto");
const fs = require("node:fs");
const http = require("node:http");

function charge(req) {
  if (req.headers["x-api-key"] !== fs.readFileSync("payments.key", "utf8")) return 403;
  if (Math.random() < 0.06) {
    console.log("card declined: insufficient funds");
    return 402;
  }
  console.log(`charged ${req.url.split("=")[1]} cents, transaction ${crypto.randomUUID()}`);
  return 200;
}

const [host, port] = process.env.LISTEN.split(":");
http
  .createServer((req, res) => {
    const began = performance.now();
    res.writeHead(charge(req)).end();
    console.log(`${req.method} ${req.url} ${res.statusCode} ${(performance.now() - began).toFixed(3)} ms`);
  })
  .listen(port, host, () => console.log(`listening on port ${port}`));
