import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import Provider from "oidc-provider";

export const CLIENT = { oidc_client_id: "linkwren", oidc_client_secret: "a secret: with+odd/signs" };

export interface Claims {
  sub: string;
  email?: string;
  email_verified?: boolean;
  groups?: string[];
}

/** A real OpenID provider on loopback. Whoever comes to it is `person`, with no questions asked. */
export class IdentityProvider {
  person: Claims | undefined;
  /** How often it has had someone sign in, and not relied on its own session. */
  logins = 0;
  private handle: RequestListener = (_, response) => response.writeHead(503).end();
  private readonly site = createServer((request, response) => this.handle(request, response));

  static async start(): Promise<IdentityProvider> {
    const provider = new IdentityProvider();
    await once(provider.site.listen(0, "127.0.0.1"), "listening");
    return provider;
  }

  get issuer(): string {
    return `http://127.0.0.1:${(this.site.address() as AddressInfo).port}`;
  }

  /** Each time with a new signing key. */
  serve(dashboard: string) {
    const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });
    const provider = new Provider(this.issuer, {
      clients: [
        {
          client_id: CLIENT.oidc_client_id,
          client_secret: CLIENT.oidc_client_secret,
          redirect_uris: [`${dashboard}/auth/oidc/callback`],
        },
      ],
      jwks: { keys: [{ ...key, kid: randomUUID() }] },
      cookies: { keys: [randomUUID()] },
      claims: { email: ["email", "email_verified"], groups: ["groups"], profile: ["name"] },
      pkce: { required: () => true },
      features: { devInteractions: { enabled: false } },
      ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ ...this.person, sub }) }),
    });
    const interact = async (...[request, response]: Parameters<RequestListener>) => {
      if (!this.person) return provider.interactionFinished(request, response, { error: "access_denied" });
      this.logins += 1;
      const grant = new provider.Grant({ accountId: this.person.sub, clientId: CLIENT.oidc_client_id });
      grant.addOIDCScope("openid email profile groups");
      const result = { login: { accountId: this.person.sub }, consent: { grantId: await grant.save() } };
      return provider.interactionFinished(request, response, result);
    };
    const rest = provider.callback();
    this.handle = (request, response) =>
      void (request.url?.startsWith("/interaction/") ? interact : rest)(request, response);
  }

  stop() {
    this.site.close().closeAllConnections();
  }
}
