// Swagger UI, from the site's own files.
const root = document.querySelector("#reference");

const dark = matchMedia("(prefers-color-scheme: dark)");
const followScheme = () => document.documentElement.classList.toggle("dark-mode", dark.matches);
dark.addEventListener("change", followScheme);
followScheme();

// Swagger fills every field of a form with a sample such as "string", and sends them all.
const withEmptyForms = (RequestBody, { React }) => (props) => {
  if (!props.contentType?.startsWith("multipart/")) return React.createElement(RequestBody, props);
  const getSampleSchema = (field) => {
    const schema = field.toJS?.() ?? field;
    return schema.default ?? (schema.type === "array" ? [] : "");
  };
  return React.createElement(RequestBody, { ...props, fn: { ...props.fn, getSampleSchema } });
};

SwaggerUIBundle({
  domNode: root,
  url: root.dataset.schema,
  defaultModelsExpandDepth: -1,
  docExpansion: "none", // With 150 rows open, Swagger draws only those that are on screen.
  syntaxHighlight: false, // Its colours lack contrast.
  validatorUrl: null,
  plugins: [
    () => ({ components: { info: () => null } }), // The page has its own introduction.
    () => ({ wrapComponents: { RequestBody: withEmptyForms } }),
  ],
  requestInterceptor(request) {
    // A signed-in browser needs this to write. With a token it would only clutter the curl line.
    const writes = request.method && request.method !== "GET";
    if (writes && !request.headers.Authorization) request.headers["X-CSRFToken"] = root.dataset.csrf;
    return request;
  },
});
