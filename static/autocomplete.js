// The widget's address. It loads the client, whether a page includes it as a classic script or as a module.
// A classic script from another origin cannot import by a relative address, and a module has no currentScript.
import(document.currentScript ? new URL("client/widget.js", document.currentScript.src) : "./client/widget.js");
