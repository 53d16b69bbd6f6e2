# Which flow schema a request gets.

use v5.36;
use lib 't/lib';
use APF::Test;

my ($nginx, $backend) = start(
    http => <<~'END',
        apf_zone api seats=10 {
            apf_flowschema user    level=catch-all user=alice,bob user=svc-*;
            apf_flowschema group   level=catch-all group=staff;
            apf_flowschema host    level=catch-all host=shop.example;
            apf_flowschema exact   level=catch-all path=/exact;
            apf_flowschema prefix  level=catch-all path=/prefix/*;
            apf_flowschema regex   level=catch-all "path=~^/id/\d{1,3}$";
            apf_flowschema anycase level=catch-all path=~*\.csv$;
            apf_flowschema begins  level=catch-all path=~^/v\d/;
            apf_flowschema whole   level=catch-all path=~/w\d;
            apf_flowschema reads   level=catch-all path=/doc method=get;
            apf_flowschema writes  level=catch-all path=/doc method=PUT,DELETE;
            apf_flowschema flagged level=catch-all if=$arg_flag;
            apf_flowschema quoted  level=catch-all if="$arg_quoted";
            apf_flowschema typed   level=catch-all method=GET|POST
                path=/a%20b, /second;
            apf_flowschema domain  level=catch-all host=*.a.test,.b.test;
            apf_flowschema members level=catch-all path=/club
                group=system:authenticated;
            apf_flowschema guests  level=catch-all path=/club
                user=system:anonymous group=system:unauthenticated;

            apf_flowschema z-written-first level=catch-all path=/tie;
            apf_flowschema a-written-later level=catch-all path=/tie;
            apf_flowschema weak   level=catch-all path=/rank precedence=1001;
            apf_flowschema strong level=catch-all path=/rank precedence=999;

            apf_flowschema free level=exempt path=/free/*;
        }
        END
    server => <<~'END',
        apf api;
        apf_user $arg_user;
        apf_groups $http_x_groups;
        add_header X-Schema $apf_flowschema always;

        location /old       { rewrite ^ /exact last; }
        location /prefix/rw { rewrite ^ /elsewhere last; }
        location /livez     { rewrite ^ /index.php last; }
        location /told      { apf_path $arg_path; proxy_pass http://backend; }
        END
);

$backend->serve;

sub groups ($list) {
    return headers => { 'X-Groups' => $list };
}

sub gets ($schema, $why, $target, @options) {
    my $response = $nginx->request($target, @options);

    return is $response->header('X-Schema'), $schema, $why;
}

subtest 'users and groups' => sub {
    gets 'user',      'the first alternative',             '/?user=alice';
    gets 'user',      'the second alternative',            '/?user=bob';
    gets 'user',      'a prefix, in a repeated parameter', '/?user=svc-mail';
    gets 'catch-all', 'a longer name',                     '/?user=alice2';
    gets 'catch-all', 'another case',                      '/?user=Alice';
    gets 'group',     'one group of several', '/?user=x', groups('a,staff,b');
    gets 'group',     'a list with spaces',   '/?user=x', groups('a, staff');
    gets 'catch-all', 'part of a group',      '/?user=x', groups('staffers');
    gets 'members',   'a user is authenticated', '/club?user=x';
    gets 'guests',    'no user is anonymous',    '/club';
};

subtest 'hosts and methods' => sub {
    gets 'host',  'a host',                   '/', host => 'shop.example';
    gets 'host',  'with capitals and a port', '/', host => 'Shop.Example:8443';
    gets 'host',  'over HTTP/2',     '/', host => 'shop.example', h2 => 1;
    gets 'reads', '"get" means GET', '/doc';
    gets 'reads',     'GET covers HEAD',            '/doc', method => 'HEAD';
    gets 'writes',    'another method',             '/doc', method => 'DELETE';
    gets 'catch-all', 'every parameter must match', '/doc', method => 'POST';
};

subtest 'what people plainly mean' => sub {
    gets 'quoted', 'a variable in quotes', '/?quoted=1';
    gets 'typed', 'a bar, an escape and a space', $_,
        method => 'POST'
        for '/a%20b',
        '/second';
    gets 'domain', "$_ is within a wildcard", '/', host => $_
        for qw(x.a.test x.y.a.test b.test x.b.test);
    gets 'catch-all', "$_ is not", '/', host => $_
        for qw(a.test xa.test xb.test x.bxtest);
};

subtest 'paths' => sub {
    gets 'exact',     'an exact path',               '/exact';
    gets 'exact',     'whatever its query',          '/exact?a=b';
    gets 'catch-all', 'but not one below',           '/exact/more';
    gets 'prefix',    'a prefix',                    '/prefix/a/b';
    gets 'catch-all', 'less than it',                '/prefix';
    gets 'regex',     'a regex with a comma',        '/id/123';
    gets 'catch-all', 'what it leaves out',          '/id/1234';
    gets 'catch-all', '"$" is the very end',         '/id/123%0A';
    gets 'anycase',   'a caseless regex',            '/report.CSV';
    gets 'begins',    'a regex anchored at one end', '/v1/more';
    gets 'whole',     'one with no anchor',          '/w1';
    gets 'catch-all', 'must match it all',           $_ for '/w1/more', '/a/w1';
    gets 'exact', "$_ is normalised", $_
        for '/%65xact', '//exact', '/a/../exact', 'http://localhost/exact';
};

subtest 'rewrites and apf_path' => sub {
    gets 'catch-all', 'the rewritten path does not count', '/old';
    gets 'prefix',    "the client's path does",            '/prefix/rw';
    gets 'prefix',    'decoded',                           '/%70refix//rw';
    gets 'exact',     'apf_path replaces it',              '/told?path=/exact';
};

subtest 'conditions' => sub {
    gets 'flagged',   'a value is true',    '/?flag=yes';
    gets 'catch-all', '"0" is false',       '/?flag=0';
    gets 'catch-all', 'and so is no value', '/?flag=';
};

subtest 'order' => sub {
    gets 'strong',          'the lower precedence wins', '/rank';
    gets 'z-written-first', 'then the written order',    '/tie';
};

subtest 'exemptions' => sub {
    gets 'exempt',    'system:masters', '/?user=x', groups('system:masters');
    gets 'probes',    "a probe of $_",       $_ for '/healthz', '/readyz';
    gets 'probes',    'a probe over HTTP/2', '/healthz',        h2 => 1;
    gets 'catch-all', 'not with a query',    '/healthz?page=2';
    gets 'catch-all', 'not a POST',          '/healthz', method => 'POST';
    gets 'catch-all', 'not with a body', '/healthz',
        method => 'GET',
        body   => 'x',
        h2     => $_
        for 0,
        1;
    gets 'catch-all', 'not when rewritten', '/livez';
    gets 'free',      'an exempt prefix',   '/free/a';
    gets 'catch-all', "not by way of $_", $_
        for '/costly/../free/a', '/costly/%2e%2e/free/a', '/free/./a',
        '/free/a\..\..\costly';
};

done_testing;
