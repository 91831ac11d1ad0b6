const docs = document.getElementById("docs");
SwaggerUIBundle({
  domNode: docs,
  url: docs.dataset.schema,
  validatorUrl: null, // Otherwise the page sends the schema's address to swagger.io.
  defaultModelsExpandDepth: 0,
});
