package APF::Test;

# What a test with several requests in flight needs, in one import:
#
#     use v5.36;
#     use lib 't/lib';
#     use APF::Test;
#
#     my ($nginx, $backend) = start(http => 'apf_zone z seats=1 {} apf z;');
#
#     my $first  = $nginx->request('/first');    # sends, and does not wait
#     my $held   = $backend->take('/first');     # waits until it arrives
#     my $second = $nginx->queued('/second');    # waits until it is queued
#
#     $held->respond;
#     $backend->take('/second')->respond(body => 'two');
#     is $second->body, 'two', 'a waiter gets the freed seat';
#
# Clients and backends live in this process, and make progress whenever the
# test waits for something. See APF::Nginx, APF::Backend and APF::Response.

use v5.36;

use Exporter qw(import);
use JSON::PP qw(decode_json);
use Test::More;

use APF::Backend;
use APF::Config qw(conf_file);
use APF::Loop   qw(free_address wait_until);
use APF::Nginx;
use APF::System qw(read_file run write_file);

## no critic (ProhibitAutomaticExportation)
our @EXPORT = (
    @Test::More::EXPORT,
    qw(start check_config conf_file decode_json free_address wait_until),
    qw(read_file run write_file),
);

# Returns a running nginx and its backend. APF::Config lists the options.
sub start (%options) {
    my $nginx = APF::Nginx->new(%options)->start;

    return ($nginx, $nginx->backend);
}

# Returns whether "nginx -t" passed, and what it printed.
sub check_config (%options) {
    return APF::Nginx->new(%options)->check;
}

1;
