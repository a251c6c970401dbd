# A cache in front of the short host. In linkwren.toml, set edge_max_age, and edge_purge_url to this Varnish.
vcl 4.1;

import std;

backend linkwren {
    .host = "127.0.0.1";
    .port = "3000";
}

# The workers. If a proxy on this machine ends TLS, it must not pass PURGE on.
acl purgers {
    "127.0.0.1";
}

sub vcl_recv {
    if (req.method == "PURGE") {
        if (client.ip !~ purgers || req.http.Surrogate-Key !~ "^[a-z0-9-]+$") {
            return (synth(403));
        }
        ban("obj.http.Surrogate-Key ~ (^|[[:space:]])" + req.http.Surrogate-Key + "($|[[:space:]])");
        return (synth(200));
    }
    unset req.http.Cookie;
    # Varnish would fetch a HEAD as a GET, which uses a click of a limited link.
    if (req.method != "GET") {
        return (pass);
    }
}

# An answer that may be kept depends on the host and the path alone. The query is still passed on, for links that read it.
sub vcl_hash {
    hash_data(regsub(req.url, "\?.*", ""));
    hash_data(req.http.Host);
    return (lookup);
}

sub vcl_backend_response {
    set beresp.grace = 0s;
    set beresp.http.Cache-Control = regsub(beresp.http.Cache-Control, "^public, (max-age=\d+).*", "private, \1");
    if (beresp.http.Surrogate-Key && beresp.http.Cache-Control ~ "^private") {
        return (deliver);
    }
    return (pass(1s));
}

sub vcl_deliver {
    # For `linkwren clicks collect`.
    std.log("key:" + resp.http.Surrogate-Key);
    # These hold the link's id, which is nobody's business.
    unset resp.http.Surrogate-Key;
    unset resp.http.Cache-Tag;
}
