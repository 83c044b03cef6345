import { type AutoscalerFlags, autoscalerImage } from "../eks/autoscaler.ts";
import { PROXY_CONFIG_MAP } from "../eks/proxy.ts";
import { autoscalerOf } from "../spec/long-forms.ts";
import type { Context } from "./context.ts";

export interface Autoscaler {
  readonly clusterName: string;
  readonly region: string;
  readonly namespace: string;
  readonly install: boolean;
  readonly image: string;
  readonly flags: AutoscalerFlags;
  readonly proxyConfigMap?: string;
}

export function designAutoscaler({ spec, version }: Context): Autoscaler | undefined {
  const settings = autoscalerOf(spec);
  if (!settings) return undefined;
  const { namespace, install = true, image, flags } = settings;
  return {
    clusterName: spec.name,
    region: spec.region,
    namespace,
    install,
    image: autoscalerImage(version, image),
    flags: flags ?? {},
    proxyConfigMap: spec.network?.proxy && PROXY_CONFIG_MAP,
  };
}
