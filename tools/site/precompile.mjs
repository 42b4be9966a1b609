// Runs precompile.py in the same Python that the browser gets: node precompile.mjs PYODIDE PACKAGES LIBRARY
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [runtime, packages, library] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${runtime}/pyodide.mjs`));
const pyodide = await loadPyodide();
pyodide.mountNodeFS(pyodide.runPython("import site; site.getsitepackages()[0]"), packages);
pyodide.mountNodeFS("/library", library);
try {
  pyodide.runPython(readFileSync(new URL("precompile.py", import.meta.url), "utf8"));
} catch (error) {
  console.error(error.message); // left to itself, Node prints all of Pyodide's source first
  process.exit(1);
}
