/** No test may find a real account, whatever the developer's shell holds, or depend on the day on which it runs. */
export const TEST_ENVIRONMENT = {
  AWS_ACCESS_KEY_ID: "test",
  AWS_SECRET_ACCESS_KEY: "test",
  AWS_ENDPOINT_URL: "http://127.0.0.1:9",
  AWS_EC2_METADATA_DISABLED: "true",
  // Nor may it trust what the machine does. Reading those lists also slows each start of Node by a third.
  AWS_CA_BUNDLE: "",
  NODE_EXTRA_CA_CERTS: "",
  AUTHORITIES_FOR_NPM: process.env.AUTHORITIES_FOR_NPM ?? process.env.NODE_EXTRA_CA_CERTS ?? "",
  // The sandbox's calendar stands at the same day.
  HAWSER_TODAY: "2026-12-25",
};
