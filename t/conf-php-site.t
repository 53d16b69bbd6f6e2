# conf/php-site.conf on real PHP-FPM, with only its addresses and paths changed.

use v5.36;
use lib 't/lib';
use APF::Peer;
use APF::Test;

my $GOOGLE = 'Mozilla/5.0 (compatible; Googlebot/2.1)';

sub site () {
    my $backend = APF::Backend->new;
    my $php     = APF::Peer->php_fpm($backend);
    my $nginx   = APF::Nginx->new(
        backend => $backend,
        config  => conf_file(
            'php-site.conf',
            'user www-data;'             => q{},
            'listen 80;'                 => 'listen {{address:http}};',
            '127.0.0.1:8081'             => '{{address:php}}',
            'unix:/run/php/php-fpm.sock' => $php->address,
            '/var/www/html'              => '{{dir}}/html',
            '/var/lib/nginx'             => '{{dir}}',
        ),
        files => {
            'html/index.php' => read_file('t/peers/relay.php'),
            'html/style.css' => 'body {}',
            'html/.env'      => 'secret',
            map { $_ => read_file("/etc/nginx/$_") }
                qw(mime.types fastcgi_params),
        },
    );

    $nginx->{peers} = [$php];

    return ($nginx, $backend);
}

sub start_site () {
    my ($nginx, $backend) = site();

    return ($nginx->start, $backend);
}

sub crawler ($number) {
    return from => "127.0.1.$number",
        headers => { 'User-Agent' => $GOOGLE };
}

my ($ok, $output) = (site())[0]->check;

ok $ok, 'nginx -t passes';
unlike $output, qr/\[warn\]/, 'without a warning';

subtest 'PHP sees the visitor' => sub {
    my ($nginx) = start_site();

    for my $target (qw(/ /index.php?a=b /pretty/page)) {
        my ($script, $response) = $nginx->running(
            $target,
            from    => '127.0.0.2',
            headers => { 'X-Real-IP' => '127.0.0.9' }
        );

        is $script->header('Remote-Addr'), '127.0.0.2', "$target: its address";
        is '127.0.0.1:' . $script->header('Server-Port'), $nginx->address,
            'the public port';
        $script->respond(body => 'page');
        is $response->body, 'page', 'and answers';
    }
};

subtest 'with every seat held' => sub {
    my ($nginx,  $backend)  = start_site();
    my ($script, $response) = $nginx->running('/cached');

    $script->respond(headers => { 'Cache-Control' => 'max-age=600' });
    $response->wait_for_end;
    $nginx->running('/slow') for 1 .. 5;

    is $nginx->request('/style.css')->body, 'body {}', 'a file is served';
    is $nginx->request('/cached')->body,    'ok',      'and a cached page';
    is $nginx->request($_)->status, 404, "$_ is not found"
        for qw(/missing.php /.env);
    is $nginx->queued_count, 0, 'with no wait';

    ok $nginx->queued('/cached', headers => { Cookie => 'session=1' }),
        'a request with a cookie waits for a page of its own';
    ok $nginx->queued('/healthz'), 'a probe\'s path is no way around the queue';
};

subtest 'crawlers' => sub {
    my ($nginx, $backend) = start_site();
    my @crawls = map { scalar $nginx->running('/crawl', crawler($_)) } 1 .. 3;

    $nginx->queued('/crawl', crawler($_)) for 1 .. 50;
    is $nginx->request('/crawl', crawler(51))->status, 429,
        'have one queue for all of their addresses';

    $nginx->running('/visit') for 1, 2;
    $nginx->queued('/visit')  for 1, 2;
    is_deeply [ map { $_->respond && $backend->take->target } @crawls ],
        [qw(/visit /visit /crawl)], 'and give borrowed seats back first';
    is $backend->peak, 5, 'PHP never has more than 5 scripts';
};

subtest 'a client leaves while its script runs' => sub {
    my ($nginx, $backend) = start_site();

    $nginx->running('/slow') for 1 .. 4;

    my ($script, $response) = $nginx->running('/leaver', body => 'a=b');

    $response->abort;
    is $nginx->logged('/leaver')->{status}, 499, 'nginx sees it go';
    $nginx->queued('/next');
    is $backend->count, 5, 'the seat stays taken';
    $script->respond;
    ok $backend->take('/next'), 'until the script ends';
};

subtest 'a client leaves a script that has flushed' => sub {
    my ($nginx, $backend) = start_site();

    $nginx->running('/slow') for 1 .. 4;

    my ($script, $response) = $nginx->running('/leaver');

    $script->begin->stream('x' x 50_000 . "\n");
    $response->wait_for_head->abort;
    $script->stream('x' x 1_000_000 . "\n");
    $nginx->logged('/leaver');
    $nginx->queued('/next');
    is $backend->count, 5, 'the seat stays taken';
    $script->finish;
    ok $backend->take('/next'), 'until the script ends';
};

subtest 'a client leaves while its GET waits' => sub {
    my ($nginx, $backend) = start_site();
    my @held = map { scalar $nginx->running('/slow') } 1 .. 5;

    $nginx->queued('/private', headers => { Cookie => 'session=1' })->abort;
    $nginx->wait_for_log(qr/client prematurely closed/, 2);
    $nginx->queued('/public')->abort;
    $nginx->wait_for_log(qr/client prematurely closed/, 3);
    $held[0]->respond;
    is $backend->take->target, '/public',
        'it runs only if it went by the cache';
};

done_testing;
