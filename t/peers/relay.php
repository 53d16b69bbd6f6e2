<?php

// Relays a request to the test's backend, and its answer back as it comes, so
// that the test decides for how long the script runs.

$body = file_get_contents('php://input');
$backend = stream_socket_client('tcp://' . getenv('BACKEND'));

fwrite($backend, implode("\r\n", [
    "{$_SERVER['REQUEST_METHOD']} {$_SERVER['REQUEST_URI']} HTTP/1.0",
    "Remote-Addr: {$_SERVER['REMOTE_ADDR']}",
    "Server-Port: {$_SERVER['SERVER_PORT']}",
    'Content-Length: ' . strlen($body),
    '',
    $body,
]));

while ($line = rtrim((string) fgets($backend))) {
    header($line);
}

flush();

while (($line = fgets($backend)) !== false) {
    echo $line;
    flush();
}
