# Requests that reach a zone through error_page.

use v5.36;
use lib 't/lib';
use APF::Test;

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api seats=1 {
            apf_priority_level catch-all reject;
            apf_flowschema some level=catch-all path=/some/*;
        }
        END
    files  => { 'page.html' => 'static page' },
    server => <<~'END');
        apf api;
        root {{dir}};
        error_page 400 414 /app;

        location /page    { }
        location /denied  { deny all; error_page 403 /page.html; }
        location /ok      { error_page 404 =200 /app; return 404; }
        location /missing { error_page 404 /app; return 404; }
        location /onward  { error_page 404 /files; return 404; }
        location /files   { try_files /none /app; }
        END

subtest 'a request line that nginx cannot read' => sub {
    $backend->serve;
    is $nginx->request('/a?q=hello world')->wait_for_end->status, 400,
        'gets its page after a space';
    is $nginx->request('/a?' . 'q' x 9000)->wait_for_end->status, 414,
        'and when it is too long';
    is $backend->count, 2, 'from the backend';
    $backend->hold;
};

$nginx->running('/holder');

is $nginx->request('/denied')->body, 'static page', 'a file needs no seat';
is $nginx->request($_)->status, 429, "a refusal behind $_ keeps its status"
    for qw(/ok /missing /onward);

done_testing;
