/*
 * The script under Lua 5.1, as in Redis, with the few commands that it calls.
 */

#include "lease/fleet.h"

#include <lua5.1/lauxlib.h>
#include <lua5.1/lualib.h>
#include <stdio.h>
#include <stdlib.h>


static lua_State *lua;


static void
server_check(int status)
{
    if (status != 0) {
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
        abort();
    }
}


void
server_start(void)
{
    if (lua != NULL) {
        lua_close(lua);
    }

    lua = luaL_newstate();
    luaL_openlibs(lua);

    server_check(luaL_loadfile(lua, "t/core/lease/redis.lua"));
    server_check(luaL_loadfile(lua, "apf_core/lease/apf_renew.lua"));
    server_check(lua_pcall(lua, 1, 1, 0));
}


apf_grant_t
server_renew(const apf_renewal_t *renewal, uint64_t clock_ms)
{
    lua_pushvalue(lua, -1);
    lua_pushnumber(lua, (lua_Number) clock_ms);
    lua_pushstring(lua, renewal->id);
    lua_pushstring(lua, renewal->numbers);

    server_check(lua_pcall(lua, 3, 3, 0));

    apf_grant_t grant = {
        .granted = (uint32_t) lua_tointeger(lua, -3),
        .fleet_size = (uint32_t) lua_tointeger(lua, -2),
        .budget = (uint32_t) lua_tointeger(lua, -1),
    };

    lua_pop(lua, 3);

    return grant;
}
