// Bundles the extension into one file, and gathers the licences of all that went into it.

const fs = require("node:fs");
const path = require("node:path");
const esbuild = require("esbuild");

const { metafile } = esbuild.buildSync({
  entryPoints: ["src/extension.js"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
  metafile: true,
});

const packages = Object.keys(metafile.inputs).flatMap(
  (input) => input.match(/^.*node_modules\/(@[^/]+\/)?[^/]+/)?.[0] ?? [],
);
const licences = ["../..", ...new Set(packages)].flatMap((folder) =>
  fs
    .readdirSync(folder)
    .filter((name) => /^licen[cs]e/i.test(name))
    .map(
      (name) =>
        `== ${folder === "../.." ? "ipusim" : path.basename(folder)}\n\n${fs.readFileSync(path.join(folder, name))}`,
    ),
);
fs.writeFileSync("LICENSE.txt", licences.join("\n"));
