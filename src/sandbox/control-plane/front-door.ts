import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Server, type Socket } from "node:net";
import type { Duplex } from "node:stream";

/** The system would hand these out again until their program has started. */
const promisedPorts = new Set<number>();

export async function listenOnLoopback(server: Server): Promise<number> {
  for (;;) {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const { port } = server.address() as AddressInfo;
    if (!promisedPorts.has(port)) return port;
    await once(server.close(), "close");
  }
}

/** A port for another program to listen on. */
export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOnLoopback(server);
  promisedPorts.add(port);
  await once(server.close(), "close");
  return port;
}

export function relay(client: Duplex, port: number): void {
  const upstream = connect({ host: "127.0.0.1", port, noDelay: true });
  const end = (): void => {
    client.destroy();
    upstream.destroy();
  };
  client.on("error", end).on("close", end).pipe(upstream).on("error", end).pipe(client);
}

/** A cluster's endpoint. Shut, it takes connections and never answers, as a private endpoint looks from outside. */
export class FrontDoor {
  private readonly sockets = new Set<Socket>();
  private readonly server = createServer({ noDelay: true }, (socket) => this.admit(socket));
  private readonly apiPort: number;
  private shut = false;
  private connections = 0;
  private toDrop = 0;

  constructor(apiPort: number) {
    this.apiPort = apiPort;
  }

  listen(): Promise<number> {
    return listenOnLoopback(this.server);
  }

  setShut(shut: boolean): void {
    if (shut !== this.shut) for (const socket of this.sockets) socket.destroy();
    this.shut = shut;
  }

  dropFirst(connections: number): void {
    this.toDrop = connections;
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private admit(socket: Socket): void {
    this.sockets.add(socket);
    socket.on("close", () => this.sockets.delete(socket));
    if (++this.connections <= this.toDrop) socket.destroy();
    else if (this.shut) socket.on("error", () => {}).resume();
    else relay(socket, this.apiPort);
  }
}
