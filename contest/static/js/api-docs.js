// Swagger UI, from the site's own files.
const root = document.querySelector("#reference");

const dark = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followScheme);
followScheme();

SwaggerUIBundle({
  domNode: root,
  url: root.dataset.schema,
  defaultModelsExpandDepth: -1,
  syntaxHighlight: false, // Its colours lack contrast.
  validatorUrl: null,
  // The page has its own introduction.
  plugins: [() => ({ components: { info: () => null } })],
  requestInterceptor(request) {
    // A signed-in browser needs this to write. With a token it would only clutter the curl line.
    const writes = request.method && request.method !== "GET";
    if (writes && !request.headers.Authorization) request.headers["X-CSRFToken"] = root.dataset.csrf;
    return request;
  },
});
