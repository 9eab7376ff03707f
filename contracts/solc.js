#!/usr/bin/env node
// npm's solc behind the three options of the native compiler that py-solc-x and forge use.
const fs = require("fs");

const options = process.argv.slice(2);
if (options.includes("--standard-json")) {
  process.stdout.write(require("solc").compile(fs.readFileSync(0, "utf8")));
} else if (options.includes("--version")) {
  const version = require("solc").version().replace(".Emscripten.clang", "");
  console.log(`solc, the solidity compiler commandline interface\nVersion: ${version}`);
} else {
  console.log("Usage: solc.js --standard-json | --version | --help");
}
