"""The baseline: a FastAPI route that only parses and answers, on uvloop and httptools, with no log."""

import sys

import orjson
import uvicorn
from fastapi import FastAPI, Request, Response

app = FastAPI(openapi_url=None)


@app.post("/bare")
async def bare(request: Request) -> Response:
    uid = orjson.loads(await request.body())["request"]["uid"]
    return Response(orjson.dumps({"response": {"uid": uid, "allowed": True}}), media_type="application/json")


if __name__ == "__main__":
    port, certs = sys.argv[1:]
    uvicorn.run(
        app,
        port=int(port),
        ssl_certfile=f"{certs}/tls.crt",
        ssl_keyfile=f"{certs}/tls.key",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=120,
    )
