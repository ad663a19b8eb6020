// Starts Swagger UI, with the token that this tab has signed in with.

import { token } from "./api.js";

const swagger = SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#swagger",
  defaultModelsExpandDepth: 0,
  deepLinking: true,
  tryItOutEnabled: true,
  validatorUrl: null, // or it would send our address to another site
  onComplete: () => token.get() && swagger.preauthorizeApiKey("token", token.get()),
});
