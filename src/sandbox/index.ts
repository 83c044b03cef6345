export { engineConfig, type ProviderSource } from "./host/environment.ts";
export { type Sandbox, type SandboxStatus, sandboxStatus, startSandbox, stopSandbox } from "./host/lifecycle.ts";
export { canInstallPrograms, installExtraPrograms, installPrograms } from "./host/programs.ts";
export { ACCOUNT, type HabitSettings, type StandIn, type WantedStandIns } from "./protocol.ts";
