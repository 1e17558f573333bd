.class public Lorg/example/Plain;
.super Ljava/lang/Object;
