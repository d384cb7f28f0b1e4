// Runs the parser inside claude-mem's bundle: a JSON string on each line in, its result out.
// The bundle exports no parser, so this finds the function by a pattern that only it has.
const fs = require("fs");
const path = process.argv[2];
const bundle = fs.readFileSync(path, "utf8").replace(/^#!.*/, "");
const start = bundle.lastIndexOf("function ", bundle.indexOf("/<skip_summary(?:"));
const name = bundle.slice(start).match(/^function ([\w$]+)/)[1];
const modes = bundle.slice(start).match(/([\w$]+)\.getInstance\(\)\.getActiveMode\(\)/)[1];

const exposed = `${bundle}\n;${modes}.getInstance().loadMode("code"); return ${name};`;
const load = new Function("require", "module", "exports", "__filename", "__dirname", exposed);
const folder = require("path").dirname(path);
const parse = load(require("module").createRequire(path), { exports: {}, parent: module }, {}, path, folder);

require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  process.stdout.write(JSON.stringify(parse(JSON.parse(line))) + "\n");
}).on("close", () => process.exit());
