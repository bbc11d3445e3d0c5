AC_INIT([app], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
AC_PROG_CC
AC_PROG_CXX
LT_INIT([disable-static])
AC_SEARCH_LIBS([dlopen], [dl])
AC_CHECK_FUNC([no_such_function], [AC_MSG_ERROR([a link that should fail did not])])
AC_FUNC_FORK
AC_CHECK_SIZEOF([long])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
